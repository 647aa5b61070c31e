// The types of the sample c220 unit.
package vector_pkg;
  import round_pkg::*;

  localparam int unsigned BlockBytes = 32;
  localparam int unsigned Lanes = BlockBytes / 4;

  localparam int unsigned CtrlKeepSpecials = 48;
  localparam int unsigned CtrlCounterMask = 56;
  localparam int unsigned CtrlWrapIntegers = 59;

  localparam int unsigned StatusOverflow = 5;
  localparam int unsigned StatusUnderflow = 6;
  localparam int unsigned StatusVectorSpecial = 14;
  localparam int unsigned StatusInsertRange = 60;

  // X0 to X31 are 0 to 31.
  localparam logic [5:0] RegCtrl = 6'd32;
  localparam logic [5:0] RegStatus = 6'd33;
  localparam logic [5:0] RegMask0 = 6'd35;
  localparam logic [5:0] RegMask1 = 6'd36;

  typedef logic [BlockBytes*8-1:0] block_t;

  // The planted bugs.
  typedef enum logic [2:0] {
    BugNone,
    BugStatusNotSticky,
    BugStatusPcField,
    BugNanNotZero,
    BugMaskIgnored
  } bug_e;

  typedef enum logic [2:0] {
    OpMoveImmediate,
    OpMove,
    OpInsertImmediate,
    OpInsert,
    OpConvert
  } op_e;

  typedef enum logic [1:0] {
    ToS32,
    ToS16,
    ToF16
  } result_e;

  // The operand encodings of c220 are not public, so the unit takes decoded fields.
  typedef struct packed {
    op_e         op;
    logic [5:0]  destination;
    logic [5:0]  source;
    logic [4:0]  layout;  // Xt
    logic [63:0] immediate;
    logic [5:0]  offset;
    logic [5:0]  width_minus_one;
    result_e     result;
    round_e      rounding;
  } instruction_t;

  // Xt for one source. Strides count blocks.
  typedef struct packed {
    logic [7:0]  repeats;
    logic [3:0]  result_repeat_stride_high;
    logic [11:0] source_repeat_stride;
    logic [7:0]  result_repeat_stride_low;
    logic [15:0] source_block_stride;
    logic [15:0] result_block_stride;
  } layout_t;

  typedef struct packed {
    logic special;
    logic underflow;
    logic overflow;
  } exceptions_t;

  typedef struct packed {
    logic        valid;
    logic        writes;
    logic [5:0]  destination;
    logic [63:0] value;
    logic [63:0] status;
  } retire_t;

  // Up to a block of the unified buffer. Read data comes in the cycle after the grant.
  typedef struct packed {
    logic                  valid;
    logic                  write;
    logic [31:0]           address;
    block_t                data;
    logic [BlockBytes-1:0] strobe;
  } request_t;

endpackage
