from gatewright.cli import main

raise SystemExit(main())
