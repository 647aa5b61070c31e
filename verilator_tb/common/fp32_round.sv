// Rounds one FP32 value to a narrower float or to an integer.
module fp32_round
  import round_pkg::*;
(
  input  logic [31:0] value_i,
  input  format_t     format_i,
  input  round_e      mode_i,
  output rounded_t    rounded_o
);

  // The exponent at which the significand is a whole number.
  localparam logic [7:0] UnitExponent = 8'd150;
  // The exponent of 2^32.
  localparam logic [7:0] HugeExponent = 8'd159;

  logic        negative, special;
  logic [7:0]  exponent, result_exponent;
  logic [23:0] significand;

  assign negative        = value_i[31];
  assign special         = &value_i[30:23];
  assign exponent        = value_i[30:23] == '0 ? 8'd1 : value_i[30:23];
  assign significand     = {value_i[30:23] != '0, value_i[22:0]};
  assign result_exponent = exponent > format_i.least_exponent ? exponent : format_i.least_exponent;

  // Past 26 places, every bit is sticky.
  logic [7:0]  places;
  logic [23:0] kept;
  logic [25:0] dropped;

  always_comb begin
    if (format_i.is_integer) places = exponent < UnitExponent ? UnitExponent - exponent : '0;
    else places = result_exponent - exponent + 8'd23 - 8'(format_i.fraction_bits);
  end
  assign {kept, dropped} = {significand, 26'b0} >> (places > 8'd26 ? 8'd26 : places);

  logic [31:0] nearest, finer, magnitude;

  assign nearest = 32'(kept) + 32'(rounds_up(mode_i, negative, kept[0], dropped[25], |dropped[24:0]));
  // Just under the least normal, full precision is one more bit than a subnormal keeps.
  assign finer = 32'({kept, dropped[25]}) +
                 32'(rounds_up(mode_i, negative, dropped[25], dropped[24], |dropped[23:0]));

  always_comb begin
    if (!format_i.is_integer) begin
      // The hidden bit, and a carry out of it, add to the exponent.
      magnitude = (32'(8'(result_exponent - format_i.least_exponent)) << format_i.fraction_bits) + nearest;
    end else if (exponent > UnitExponent) begin
      magnitude = nearest << (exponent - UnitExponent);
    end else begin
      magnitude = nearest;
    end
  end

  assign rounded_o = '{
    negative:   negative,
    nan:        special && value_i[22:0] != '0,
    signalling: special && value_i[22:0] != '0 && !value_i[22],
    infinite:   special && value_i[22:0] == '0,
    magnitude:  magnitude,
    overflow:   format_i.is_integer && exponent >= HugeExponent ||
                magnitude > 32'(format_i.largest) + 32'(format_i.is_integer && negative),
    inexact:    dropped != '0,
    tiny:       !format_i.is_integer && finer < 32'd2 << format_i.fraction_bits
  };

endmodule
