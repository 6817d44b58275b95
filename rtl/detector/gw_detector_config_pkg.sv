// SPDX-License-Identifier: Apache-2.0
// The sizes of one detector; gw_detector_pkg explains them. Each design gets its own version of this package.
// verilator lint_off UNUSEDPARAM
package gw_detector_config_pkg;
  localparam int SENSOR_WIDTH = 60;
  localparam int SENSOR_HEIGHT = 44;
  localparam int CELL_SHIFT = 3;
  localparam int CELL_ROWS = 2;
  localparam int COLUMNS = 8;
  localparam int ROWS = 3;
  localparam int STEPS = 4;
  localparam int LAYERS = 5;
  localparam int NEURONS = 168;
  localparam int MASK_WORDS = 1380;
  localparam int VALUE_WORDS = 6210;
  localparam int SPIKE_WORDS = 1024;
endpackage
// verilator lint_on UNUSEDPARAM
