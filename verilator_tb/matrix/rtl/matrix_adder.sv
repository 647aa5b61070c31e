// One step of a dot product each cycle: Terms FP16 products and an FP32 running sum, in four stages.
//
//   1. Multiply, exactly.
//   2. Shift every term to the largest exponent. What falls off the end of its magnitude is lost.
//   3. Add the terms as integers.
//   4. Normalise, and truncate to FP32.
//
// Truncation cannot overflow, since all the products together are less than the last place of the
// largest FP32 number. Nor can a result be subnormal: no product is that small, and the running sum
// is zero or an earlier result.
module matrix_adder
  import matrix_pkg::*;
(
  input  logic              clk_i,
  input  logic              rst_ni,
  input  bug_e              bug_i,
  input  logic              valid_i,
  input  place_t            place_i,
  input  fp16_t [Terms-1:0] a_i,
  input  fp16_t [Terms-1:0] b_i,
  // The products that exist: the last step may be short.
  input  logic  [Terms-1:0] present_i,
  input  fp32_t             sum_i,
  output result_t           result_o,
  output flags_t            flags_o,
  output logic              busy_o
);

  // A term is below 4, so it has two bits above the point. The total has room for every carry.
  localparam int TermBits = AlignedBits + 2;
  localparam int TotalBits = TermBits + $clog2(Terms + 1);

  // Biased as in FP32. A zero has the exponent 0, which loses to every other.
  typedef logic [7:0] exponent_t;

  typedef struct packed {
    logic                negative;
    exponent_t           exponent;
    logic [TermBits-1:0] magnitude;
  } term_t;

  // What goes down the pipeline beside the numbers.
  typedef struct packed {
    logic   valid;
    place_t place;
    logic   nan;
    logic   plus_infinity;
    logic   minus_infinity;
    logic   only_minus_zeros;
    logic   invalid;
    logic   inexact;
  } control_t;

  // Stage 1. The running sum is the last term.

  term_t [Terms:0] terms_d, terms_q;
  control_t multiplied_d, multiplied_q;

  function automatic logic is_nan(logic [14:0] x);
    return x > 15'h7c00;
  endfunction

  function automatic logic is_signalling(logic [14:0] x);
    return is_nan(x) && !x[9];
  endfunction

  function automatic logic [10:0] significand(logic [14:0] x);
    return {x[14:10] != 0, x[9:0]};
  endfunction

  // A subnormal has the exponent of the least normal.
  function automatic exponent_t exponent(logic [4:0] field);
    return field == 0 ? 8'd1 : 8'(field);
  endfunction

  always_comb begin
    multiplied_d = '0;
    multiplied_d.valid = valid_i;
    multiplied_d.place = place_i;
    multiplied_d.nan = sum_i[30:0] > 31'h7f80_0000;
    multiplied_d.plus_infinity = sum_i == 32'h7f80_0000;
    multiplied_d.minus_infinity = sum_i == 32'hff80_0000;
    multiplied_d.only_minus_zeros = sum_i == 32'h8000_0000;

    terms_d = '0;
    terms_d[Terms].negative = sum_i[31];
    terms_d[Terms].exponent = sum_i[30:23];
    terms_d[Terms].magnitude = TermBits'({sum_i[30:23] != 0, sum_i[22:0]}) << AlignedBits - 23;

    for (int i = 0; i < Terms; i++) begin
      logic negative, has_zero, has_infinity, has_nan;
      logic [21:0] product;
      negative = a_i[i][15] ^ b_i[i][15];
      has_zero = a_i[i][14:0] == 0 || b_i[i][14:0] == 0;
      has_infinity = a_i[i][14:0] == 15'h7c00 || b_i[i][14:0] == 15'h7c00;
      has_nan = is_nan(a_i[i][14:0]) || is_nan(b_i[i][14:0]);
      product = 22'(significand(a_i[i][14:0])) * 22'(significand(b_i[i][14:0]));
      if (present_i[i]) begin
        multiplied_d.nan |= has_nan || has_zero && has_infinity;
        multiplied_d.invalid |= is_signalling(a_i[i][14:0]) || is_signalling(b_i[i][14:0]);
        multiplied_d.invalid |= has_zero && has_infinity;
        multiplied_d.plus_infinity |= has_infinity && !has_zero && !has_nan && !negative;
        multiplied_d.minus_infinity |= has_infinity && !has_zero && !has_nan && negative;
        multiplied_d.only_minus_zeros &= has_zero && negative;
      end
      if (present_i[i] && !has_zero) begin
        terms_d[i].negative = negative;
        terms_d[i].exponent = exponent(a_i[i][14:10]) + exponent(b_i[i][14:10]) + 8'(127 - 2 * 15);
        terms_d[i].magnitude = TermBits'(product) << AlignedBits - 20;
      end
    end
  end

  // Stage 2.

  term_t [Terms:0] shifted_d, shifted_q;
  exponent_t largest;
  control_t aligned_d, aligned_q;

  always_comb begin
    largest = '0;
    for (int i = 0; i <= Terms; i++) begin
      if (terms_q[i].exponent > largest) largest = terms_q[i].exponent;
    end
    aligned_d = multiplied_q;
    for (int i = 0; i <= Terms; i++) begin
      exponent_t distance;
      distance = largest - terms_q[i].exponent;
      shifted_d[i].negative = terms_q[i].negative;
      shifted_d[i].exponent = largest;
      shifted_d[i].magnitude = terms_q[i].magnitude >> distance;
      if (bug_i == NarrowAligner) shifted_d[i].magnitude[0] = 1'b0;
      aligned_d.inexact |= shifted_d[i].magnitude << distance != terms_q[i].magnitude;
    end
  end

  // Stage 3.

  logic signed [TotalBits:0] total_d, total_q;
  exponent_t total_exponent_q;
  control_t added_q;

  always_comb begin
    total_d = '0;
    for (int i = 0; i <= Terms; i++) begin
      if (shifted_q[i].negative) total_d -= (TotalBits + 1)'(shifted_q[i].magnitude);
      else total_d += (TotalBits + 1)'(shifted_q[i].magnitude);
    end
  end

  // Stage 4.

  logic [TotalBits-1:0] magnitude, normalised;
  exponent_t leading_zeros;
  result_t result_d;
  flags_t flags_d;

  always_comb begin
    magnitude = TotalBits'(total_q < 0 ? -total_q : total_q);
    if (bug_i == LostCarry) magnitude[TotalBits-1-:2] = '0;
    leading_zeros = '0;
    for (int i = 0; i < TotalBits; i++) if (magnitude[i]) leading_zeros = 8'(TotalBits - 1 - i);
    normalised = magnitude << leading_zeros;

    result_d.valid = added_q.valid;
    result_d.place = added_q.place;
    flags_d = '0;
    flags_d.invalid = added_q.invalid || added_q.plus_infinity && added_q.minus_infinity;
    if (added_q.nan || flags_d.invalid) begin
      result_d.value = 32'h7fc0_0000;
    end else if (added_q.plus_infinity || added_q.minus_infinity) begin
      result_d.value = {added_q.minus_infinity, 31'h7f80_0000};
    end else if (!normalised[TotalBits-1]) begin
      result_d.value  = {added_q.only_minus_zeros, 31'b0};
      flags_d.inexact = added_q.inexact;
    end else begin
      result_d.value[31] = total_q < 0;
      result_d.value[30:23] = total_exponent_q + 8'(TotalBits - 1 - AlignedBits) - leading_zeros;
      result_d.value[22:0] = normalised[TotalBits-2-:23];
      flags_d.inexact = added_q.inexact || normalised[TotalBits-25:0] != 0;
    end
  end

  always_ff @(posedge clk_i) begin
    terms_q          <= terms_d;
    shifted_q        <= shifted_d;
    total_q          <= total_d;
    total_exponent_q <= shifted_q[0].exponent;
    flags_o          <= flags_d;
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      multiplied_q <= '0;
      aligned_q    <= '0;
      added_q      <= '0;
      result_o     <= '0;
    end else begin
      multiplied_q <= multiplied_d;
      aligned_q    <= aligned_d;
      added_q      <= aligned_q;
      result_o     <= result_d;
    end
  end

  assign busy_o = multiplied_q.valid || aligned_q.valid || added_q.valid || result_o.valid;

endmodule
