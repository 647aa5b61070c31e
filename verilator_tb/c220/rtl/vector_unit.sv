// A small c220 unit: VCONV from f32, INSERT, and the moves that reach CTRL, MASK and STATUS. It
// runs one instruction at a time, which must hold still until it retires.
module vector_unit
  import vector_pkg::*;
(
  input  logic         clk_i,
  input  logic         rst_ni,
  input  bug_e         bug_i,

  input  logic         valid_i,
  input  logic [9:0]   pc_i,
  input  instruction_t instruction_i,
  output retire_t      retire_o,

  output request_t     request_o,
  input  logic         grant_i,
  input  block_t       load_data_i
);

  logic [63:0] x_q[32];
  logic [63:0] ctrl_q, status_q;
  logic [63:0] mask_q[2];

  logic [63:0] source, old;

  assign old = x_q[instruction_i.destination[4:0]];

  always_comb begin
    unique case (instruction_i.source)
      RegCtrl:   source = ctrl_q;
      RegStatus: source = status_q;
      RegMask0:  source = mask_q[0];
      RegMask1:  source = mask_q[1];
      default:   source = x_q[instruction_i.source[4:0]];
    endcase
  end

  logic        converts, converted;
  exceptions_t exceptions;

  assign converts = instruction_i.op == OpConvert;

  vector_convert u_convert (
    .clk_i,
    .rst_ni,
    .bug_i,
    .valid_i         (valid_i && converts),
    .result_i        (instruction_i.result),
    .rounding_i      (instruction_i.rounding),
    .keep_specials_i (ctrl_q[CtrlKeepSpecials]),
    .wrap_integers_i (ctrl_q[CtrlWrapIntegers]),
    .counter_mask_i  (ctrl_q[CtrlCounterMask]),
    .mask_i          (mask_q[0]),
    .result_address_i(old[31:0]),
    .source_address_i(source[31:0]),
    .layout_i        (x_q[instruction_i.layout]),
    .done_o          (converted),
    .exceptions_o    (exceptions),
    .request_o,
    .grant_i,
    .load_data_i
  );

  // The field and its new bits, with room for what falls off the top.
  logic [127:0] field, inserted;
  logic         out_of_range;
  logic [63:0]  raised;

  always_comb begin
    if (instruction_i.op == OpInsert) begin
      field        = ((128'd2 << instruction_i.width_minus_one) - 1'b1) << instruction_i.offset;
      inserted     = 128'(source) << instruction_i.offset & field;
      out_of_range = field[127:64] != '0;
    end else begin
      field        = 128'hff << instruction_i.offset;
      inserted     = 128'(instruction_i.immediate[7:0]) << instruction_i.offset;
      out_of_range = instruction_i.op == OpInsertImmediate && inserted[127:64] != '0;
    end

    raised                      = '0;
    raised[StatusInsertRange]   = out_of_range;
    raised[StatusOverflow]      = exceptions.overflow;
    raised[StatusUnderflow]     = exceptions.underflow;
    raised[StatusVectorSpecial] = exceptions.special;

    retire_o.valid       = converts ? converted : valid_i;
    retire_o.writes      = !converts;
    retire_o.destination = instruction_i.destination;
    unique case (instruction_i.op)
      OpMoveImmediate: retire_o.value = instruction_i.immediate;
      OpMove:          retire_o.value = source;
      default:         retire_o.value = old & ~field[63:0] | inserted[63:0];
    endcase
    retire_o.status = bug_i == BugStatusNotSticky && raised != '0 ? raised : status_q | raised;
    // Only the scalar path records where it was.
    if (out_of_range) retire_o.status[23:16] = bug_i == BugStatusPcField ? pc_i[7:0] : pc_i[9:2];
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      x_q                <= '{default: '0};
      mask_q             <= '{default: '1};
      {ctrl_q, status_q} <= '0;
    end else if (retire_o.valid) begin
      status_q <= retire_o.status;
      if (retire_o.writes) begin
        unique case (retire_o.destination)
          RegCtrl:  ctrl_q <= retire_o.value;
          RegMask0: mask_q[0] <= retire_o.value;
          RegMask1: mask_q[1] <= retire_o.value;
          default:  x_q[retire_o.destination[4:0]] <= retire_o.value;
        endcase
      end
    end
  end

endmodule
