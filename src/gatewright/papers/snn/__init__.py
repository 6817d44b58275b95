"""The experiment `snn`: networks trained in SpikingJelly, and run on the spiking chip."""
