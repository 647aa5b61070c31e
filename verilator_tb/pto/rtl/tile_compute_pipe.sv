// TADD and TCVT, a source line a cycle, in three stages: read, compute, then pack and write.
module tile_compute_pipe
  import tile_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,
  input  bug_e        bug_i,
  input  logic        stall_i,

  input  logic        start_i,
  input  logic        busy_i,
  input  logic        convert_i,
  input  type_e       data_type_i,
  input  attributes_t attributes_i,
  input  shape_t      shape_i,
  input  tile_t       destination_i,
  input  logic [3:0]  size_code_i,
  output logic        done_o,
  output flags_t      flags_o,

  output line_index_t read_line_o,
  input  line_t       left_i,
  input  line_t       right_i,
  output tile_write_t write_o
);

  // A result is 2^narrowing times smaller than its source.
  logic [1:0] size_log2, narrowing;

  assign size_log2 = bytes_log2(data_type_i);
  assign narrowing = size_log2 - bytes_log2(attributes_i.result_type);

  // Read.
  logic [6:0]  next_line_q;
  logic        reading, operands_valid_q;
  line_index_t operands_line_q;
  line_t       left_q, right_q;
  strobe_t     in_region_q;

  assign reading     = busy_i && next_line_q != 7'd1 << size_code_i << narrowing;
  assign read_line_o = next_line_q[5:0];

  // The bytes of a source line that are inside the valid region.
  function automatic strobe_t in_region(line_index_t line);
    for (int i = 0; i < LineBytes; i++) begin
      logic [12:0] element = 13'({line, 6'(i)}) >> size_log2;
      in_region[i] = element >> shape_i.columns_log2 < shape_i.valid_rows &&
                     (element & ~(13'h1fff << shape_i.columns_log2)) < shape_i.valid_columns;
    end
  endfunction

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      next_line_q <= '0;
    end else if (reading && !stall_i) begin
      next_line_q     <= next_line_q + 1'b1;
      operands_line_q <= read_line_o;
      left_q          <= left_i;
      right_q         <= right_i;
      in_region_q     <= in_region(read_line_o);
    end
  end

  // Compute.
  logic [31:0] lanes[Lanes];
  flags_t      lane_flags[Lanes];
  logic [31:0] top_bits, pad;

  // With each element's top bit held back, no carry reaches the next element.
  assign top_bits = size_log2 == 2'd0 ? {4{8'h80}} : size_log2 == 2'd1 ? {2{16'h8000}} : 32'h8000_0000;
  assign pad      = pad_bits(attributes_i.pad, attributes_i.result_type);

  for (genvar lane = 0; lane < Lanes; lane++) begin : gen_lane
    logic [31:0] left, right, sum, converted;
    flags_t      flags;

    assign left  = left_q[32*lane+:32];
    assign right = right_q[32*lane+:32];
    assign sum   = ((left & ~top_bits) + (right & ~top_bits)) ^ ((left ^ right) & top_bits);

    tile_convert_lane u_convert (
      .bug_i,
      .result_type_i(attributes_i.result_type),
      .rounding_i   (attributes_i.rounding),
      .saturate_i   (attributes_i.saturate),
      .value_i      (left),
      .result_o     (converted),
      .flags_o      (flags)
    );

    assign lanes[lane]      = convert_i ? converted : sum;
    assign lane_flags[lane] = convert_i && in_region_q[4*lane] ? flags : '0;
  end

  function automatic line_t padded();
    for (int i = 0; i < LineBytes; i++) begin
      logic [3:0] lane = 4'(i / 4);
      if (bug_i == BugSwappedLanes && lane[3:1] == 3'd1) lane[0] = !lane[0];
      padded[8*i+:8] = in_region_q[i] || bug_i == BugPadIgnored ?
          lanes[lane][8*(i%4)+:8] : pad[8*(i%4)+:8];
    end
  endfunction

  function automatic flags_t raised();
    raised = '0;
    for (int lane = 0; lane < Lanes; lane++) raised |= lane_flags[lane];
  endfunction

  logic        result_valid_q;
  line_index_t result_line_q;
  line_t       result_q;
  strobe_t     result_strobe_q;

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      flags_o <= '0;
    end else if (operands_valid_q && !stall_i) begin
      result_line_q   <= operands_line_q;
      result_q        <= padded();
      result_strobe_q <= attributes_i.pad == PadNull ? in_region_q : '1;
      flags_o         <= flags_o | raised();
    end
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) {operands_valid_q, result_valid_q} <= '0;
    else if (!stall_i) {operands_valid_q, result_valid_q} <= {reading, operands_valid_q};
  end

  // Pack and write. A narrow result fills a half or a quarter of a line.
  logic [16*Lanes-1:0] halves;
  logic [8*Lanes-1:0]  quarters;
  logic [2*Lanes-1:0]  halves_strobe;
  logic [Lanes-1:0]    quarters_strobe;

  for (genvar lane = 0; lane < Lanes; lane++) begin : gen_pack
    assign halves[16*lane+:16]      = result_q[32*lane+:16];
    assign quarters[8*lane+:8]      = result_q[32*lane+:8];
    assign halves_strobe[2*lane+:2] = result_strobe_q[4*lane+:2];
    assign quarters_strobe[lane]    = result_strobe_q[4*lane];
  end

  assign write_o = '{
    valid:  result_valid_q && !stall_i,
    tile:   destination_i,
    line:   result_line_q >> narrowing,
    data:   narrowing == 2'd0 ? result_q : narrowing == 2'd1 ? {2{halves}} : {4{quarters}},
    strobe: narrowing == 2'd0 ? result_strobe_q :
            narrowing == 2'd1 ? 64'(halves_strobe) << {result_line_q[0], 5'b0} :
                                64'(quarters_strobe) << {result_line_q[1:0], 4'b0}
  };

  assign done_o = busy_i && !reading && !operands_valid_q && !result_valid_q &&
                  !(bug_i == BugHang && !convert_i);

endmodule
