"""The subcommands of `gatewright`, one a module; gatewright.cli states what each provides."""
