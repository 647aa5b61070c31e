// The sizes, types and planted bugs of the sample matrix unit.
package matrix_pkg;

  // The largest product: Rows x Depth times Depth x Cols.
  localparam int Rows = 16;
  localparam int Cols = 8;
  localparam int Depth = 32;

  // One step adds Terms products and the running sum. Each keeps AlignedBits bits below the largest
  // exponent among them.
  localparam int Terms = 8;
  localparam int AlignedBits = 25;

  typedef enum logic [1:0] {
    NoBug,
    LostCarry,
    NarrowAligner,
    DroppedTerm
  } bug_e;

  typedef logic [15:0] fp16_t;
  typedef logic [31:0] fp32_t;

  // One element of the result.
  typedef struct packed {
    logic [$clog2(Rows)-1:0] row;
    logic [$clog2(Cols)-1:0] col;
  } place_t;

  // An element of A or of B, on its way into the unit. `line` is A's row or B's column.
  typedef struct packed {
    logic                     valid;
    logic                     is_b;
    logic [$clog2(Rows)-1:0]  line;
    logic [$clog2(Depth)-1:0] k;
    fp16_t                    value;
  } operand_t;

  typedef struct packed {
    logic   valid;
    place_t place;
    fp32_t  value;
  } result_t;

  // At the positions that PTO gives them.
  typedef struct packed {
    logic       inexact;
    logic [2:0] never_raised;
    logic       invalid;
  } flags_t;

endpackage
