// SPDX-License-Identifier: Apache-2.0
// Types of the time-of-flight ISP. Phases are fractions of a turn and distances are in quarters of a mm.
package gw_isp_pkg;
  // verilator lint_off UNUSEDPARAM
  localparam int LANES = 6;  // one per modulation frequency
  localparam int PLANES = 4 * LANES;
  localparam int MAX_WIDTH = 2048;
  // verilator lint_on UNUSEDPARAM

  typedef logic [11:0] sample_t;
  typedef logic [17:0] distance_t;
  typedef logic [9:0] frame_count_t;  // wraps; far more than the frames that can be in flight

  // 32 units to a sample code.
  typedef struct packed {logic signed [17:0] q, i;} phasor_t;

  typedef struct packed {
    logic saturated;
    logic [13:0] level;  // the sum of lane 0's samples, which sets the shot noise
    logic signed [11:0] pattern;
  } exposure_t;

  typedef struct packed {logic multipath, flying, out_of_range, ambiguous, dark, saturated;} flags_t;

  typedef struct packed {
    flags_t flags;
    logic [7:0] confidence;
    logic [15:0] intensity;
    distance_t distance;
  } pixel_t;

  typedef struct packed {
    logic usable;
    distance_t distance;
  } neighbour_t;

  typedef struct packed {
    logic signed [31:0] y, x;
    logic [15:0] z;
    logic [7:0] flags, confidence;
    logic [15:0] intensity, distance;
  } point_t;

  // What the cascade knows so far.
  typedef struct packed {
    logic [19:0] phase;  // at the common divisor of the frequencies merged
    logic [19:0] worst;  // the largest residual
    logic [32:0] disagreement;  // the summed squares of the residuals, each over its noise
  } estimate_t;

  // Settings. registers.yaml gives their units.
  typedef struct packed {logic [11:0] width, height;} size_t;

  typedef struct packed {
    logic [22:0] pixels;
    logic [4:0] planes;
    logic [6:0] chunk_groups;
    logic [1:0] buffers;
    logic [31:0] base, buffer_stride, plane_stride, chunk_stride, pattern_base;
    logic use_pattern;
  } layout_t;

  typedef struct packed {
    logic [15:0] offset;
    logic signed [17:0] drift;
  } calibration_t;

  typedef struct packed {
    logic [7:0] held_wraps, new_wraps;
    logic signed [8:0] held_factor;
    logic [7:0] new_factor;
    logic signed [17:0] residual_factor;
    logic [16:0] noise_scale;
  } merge_t;

  typedef struct packed {
    logic [16:0] intensity_gain;
    distance_t span, nearest, farthest;
    logic [19:0] ambiguity;
    logic [23:0] multipath_floor, multipath_shot;
    logic [31:0] multipath_read;
    logic [15:0] confidence_gain;
  } grading_t;

  typedef struct packed {
    logic signed [12:0] warming;
    logic [15:0] dark;
    calibration_t [LANES-1:0] calibration;
    merge_t [LANES-1:1] merge;
    grading_t grading;
  } measuring_t;

  typedef struct packed {
    logic remove;
    logic [15:0] jump, share;
  } flying_t;

  typedef struct packed {
    logic [2:0] cell_shift;
    logic [10:0] stride;
  } grid_t;

  function automatic logic is_usable(flags_t flags);
    flags_t only_multipath = '{multipath: 1'b1, default: 1'b0};
    return (flags & ~only_multipath) == '0;
  endfunction

  // Planes cross DRAM in groups of 32 samples, the fewest that fill whole 128-bit words.
  function automatic logic [17:0] groups_of(logic [22:0] pixels);
    return 18'((pixels + 23'd31) >> 5);
  endfunction
endpackage
