// VCONV: reads a source block, converts it, and writes the enabled lanes. The inputs hold still
// until it is done.
module vector_convert
  import round_pkg::*;
  import vector_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,
  input  bug_e        bug_i,

  input  logic        valid_i,
  input  result_e     result_i,
  input  round_e      rounding_i,
  input  logic        keep_specials_i,
  input  logic        wrap_integers_i,
  input  logic        counter_mask_i,
  input  logic [63:0] mask_i,
  input  logic [31:0] result_address_i,
  input  logic [31:0] source_address_i,
  input  layout_t     layout_i,
  output logic        done_o,
  output exceptions_t exceptions_o,

  output request_t    request_o,
  input  logic        grant_i,
  input  block_t      load_data_i
);

  typedef enum logic [1:0] {
    Read,
    Receive,
    Write
  } state_e;

  state_e      state_q;
  logic [28:0] blocks_q;  // the repeat, then the block within it
  block_t      source_q;

  logic [31:0] repeat_index, block_index, source_block, result_block;
  logic        narrow;

  assign narrow       = result_i != ToS32;
  assign repeat_index = 32'(blocks_q[28:3]);
  assign block_index  = 32'(blocks_q[2:0]);
  assign source_block = repeat_index * 32'(layout_i.source_repeat_stride) +
                        block_index * 32'(layout_i.source_block_stride);
  assign result_block =
      repeat_index * 32'({layout_i.result_repeat_stride_high, layout_i.result_repeat_stride_low}) +
      (block_index >> narrow) * 32'(layout_i.result_block_stride);
  assign done_o = valid_i && (counter_mask_i ? {blocks_q, 3'b0} >= mask_i[31:0] :
                                               repeat_index == 32'(layout_i.repeats));

  logic [Lanes-1:0] enabled;
  logic [31:0]      results[Lanes];
  exceptions_t      exceptions[Lanes], raised;

  for (genvar lane = 0; lane < Lanes; lane++) begin : gen_lane
    assign enabled[lane] = counter_mask_i ? {blocks_q, 3'(lane)} < mask_i[31:0] :
                           mask_i[{blocks_q[2:0], 3'(lane)}] || bug_i == BugMaskIgnored;

    vector_convert_lane u_lane (
      .bug_i,
      .result_i,
      .rounding_i,
      .keep_specials_i,
      .wrap_integers_i,
      .value_i     (source_q[32*lane+:32]),
      .result_o    (results[lane]),
      .exceptions_o(exceptions[lane])
    );
  end

  always_comb begin
    request_o       = '0;
    request_o.valid = valid_i && !done_o && state_q != Receive;
    request_o.write = state_q == Write;
    request_o.address = request_o.write ?
        result_address_i + {result_block[26:0], narrow && blocks_q[0], 4'b0} :
        source_address_i + {source_block[26:0], 5'b0};
    raised = '0;
    for (int lane = 0; lane < Lanes; lane++) begin
      if (narrow) begin
        request_o.data[16*lane+:16] = results[lane][15:0];
        request_o.strobe[2*lane+:2] = {2{enabled[lane]}};
      end else begin
        request_o.data[32*lane+:32] = results[lane];
        request_o.strobe[4*lane+:4] = {4{enabled[lane]}};
      end
      if (enabled[lane]) raised |= exceptions[lane];
    end
  end

  logic unused_blocks;
  assign unused_blocks = ^{source_block[31:27], result_block[31:27]};

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      state_q                  <= Read;
      {blocks_q, exceptions_o} <= '0;
    end else if (done_o) begin
      {blocks_q, exceptions_o} <= '0;
    end else if (state_q == Receive) begin
      state_q <= Write;
    end else if (request_o.valid && grant_i) begin
      state_q <= request_o.write ? Read : Receive;
      if (request_o.write) begin
        blocks_q     <= blocks_q + 1'b1;
        exceptions_o <= exceptions_o | raised;
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (state_q == Receive) source_q <= load_data_i;
  end

endmodule
