// A matrix unit for PTO's TMATMUL and TMATMUL.ACC on FP16. It takes a block a word at a time, and
// starts at its BSTOP. A and B are in buffers that the core fills beforehand, and C is the unit's
// own previous result.
//
// It makes one pass over the result for each Terms columns of A, an element a cycle. The last pass
// also delivers the elements.
module matrix_unit
  import matrix_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,
  input  bug_e        bug_i,
  input  operand_t    operand_i,
  input  logic        word_valid_i,
  input  logic [31:0] word_i,
  // Holds back the next element for a cycle.
  input  logic        stall_i,
  output result_t     result_o,
  // The block is over, and raised these flags.
  output logic        done_o,
  output flags_t      flags_o
);

  localparam logic [31:0] StartProduct = 32'h2003_1181;  // BSTART.TMATMUL FP16
  localparam logic [31:0] StartAccumulation = 32'h2023_1181;  // BSTART.TMATMUL.ACC FP16
  localparam logic [31:0] Stop = 32'h0000_0001;  // BSTOP
  localparam logic [5:0] SetDimension = 6'h3c;  // C.B.DIMI

  typedef enum logic [1:0] {
    Decoding,
    Issuing,
    Draining
  } state_e;

  fp16_t a_q[Rows][Depth];
  fp16_t b_q[Cols][Depth];
  fp32_t sums_q[Rows*Cols];

  state_e state_q;
  logic accumulates_q;
  logic [7:0] m_q, n_q, k_q;
  // The first column of A in this pass.
  logic [7:0] pass_q;
  place_t place_q;

  fp16_t [Terms-1:0] a, b;
  logic [Terms-1:0] present;
  logic is_last_pass, busy;
  result_t step;
  flags_t step_flags;

  assign is_last_pass = pass_q + 8'(Terms) >= k_q;

  always_comb begin
    for (int i = 0; i < Terms; i++) begin
      logic [7:0] k;
      k = pass_q + 8'(i);
      a[i] = a_q[place_q.row][$clog2(Depth)'(k)];
      b[i] = b_q[place_q.col][$clog2(Depth)'(k)];
      present[i] = k < k_q - 8'(bug_i == DroppedTerm);
    end
  end

  matrix_adder u_adder (
    .clk_i,
    .rst_ni,
    .bug_i,
    .valid_i  (state_q == Issuing && !stall_i),
    .place_i  (place_q),
    .a_i      (a),
    .b_i      (b),
    .present_i(present),
    .sum_i    (pass_q == 0 && !accumulates_q ? '0 : sums_q[place_q]),
    .result_o (step),
    .flags_o  (step_flags),
    .busy_o   (busy)
  );

  always_comb begin
    result_o = step;
    result_o.valid = step.valid && is_last_pass;
  end

  assign done_o = state_q == Draining && !busy && is_last_pass;

  always_ff @(posedge clk_i) begin
    if (operand_i.valid && operand_i.is_b) begin
      b_q[$clog2(Cols)'(operand_i.line)][operand_i.k] <= operand_i.value;
    end else if (operand_i.valid) begin
      a_q[operand_i.line][operand_i.k] <= operand_i.value;
    end
    if (step.valid) sums_q[step.place] <= step.value;
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      state_q         <= Decoding;
      accumulates_q   <= 1'b0;
      {m_q, n_q, k_q} <= '0;
      pass_q          <= '0;
      place_q         <= '0;
      flags_o         <= '0;
    end else begin
      if (step.valid) flags_o <= flags_o | step_flags;
      unique case (state_q)
        Decoding:
        if (word_valid_i) begin
          if (word_i == StartProduct || word_i == StartAccumulation) begin
            accumulates_q <= word_i == StartAccumulation;
            pass_q        <= '0;
            flags_o       <= '0;
          end
          if (word_i[5:0] == SetDimension && word_i[15:14] == 0) m_q <= word_i[13:6];
          if (word_i[5:0] == SetDimension && word_i[15:14] == 1) n_q <= word_i[13:6];
          if (word_i[5:0] == SetDimension && word_i[15:14] == 2) k_q <= word_i[13:6];
          if (word_i == Stop) state_q <= Issuing;
        end
        Issuing:
        if (!stall_i) begin
          if (8'(place_q.col) + 1 < n_q) begin
            place_q.col <= place_q.col + 1'b1;
          end else if (8'(place_q.row) + 1 < m_q) begin
            place_q <= '{row: place_q.row + 1'b1, col: '0};
          end else begin
            place_q <= '0;
            state_q <= Draining;
          end
        end
        // The next pass reads the sums that this one writes.
        default:
        if (!busy) begin
          if (!is_last_pass) pass_q <= pass_q + 8'(Terms);
          state_q <= is_last_pass ? Decoding : Issuing;
        end
      endcase
    end
  end

endmodule
