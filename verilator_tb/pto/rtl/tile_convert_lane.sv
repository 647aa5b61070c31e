// One lane of TCVT from FP32, by the hardware numeric profile. A narrow result is in the low bits.
module tile_convert_lane
  import round_pkg::*;
  import tile_pkg::*;
(
  input  bug_e        bug_i,
  input  type_e       result_type_i,
  input  round_e      rounding_i,
  input  logic        saturate_i,
  input  logic [31:0] value_i,
  output logic [31:0] result_o,
  output flags_t      flags_o
);

  format_t     format;
  logic [31:0] sign_bit, nan;

  always_comb begin
    unique case (result_type_i)
      TypeFp16: {format, sign_bit, nan} = {1'b0, 4'd10, 8'd113, 31'h7bff, 32'h8000, 32'h7e00};
      TypeBf16: {format, sign_bit, nan} = {1'b0, 4'd7, 8'd1, 31'h7f7f, 32'h8000, 32'h7fc0};
      TypeE4m3: {format, sign_bit, nan} = {1'b0, 4'd3, 8'd121, 31'h7e, 32'h80, 32'h7f};
      TypeE5m2: {format, sign_bit, nan} = {1'b0, 4'd2, 8'd113, 31'h7b, 32'h80, 32'h7e};
      // In an integer, NaN gives the indefinite value, which is the least.
      TypeS8:   {format, sign_bit, nan} = {1'b1, 12'd0, 31'h7f, 32'h80, 32'h80};
      default:  {format, sign_bit, nan} = {1'b1, 12'd0, 31'h7fff_ffff, {2{32'h8000_0000}}};
    endcase
  end

  round_e   mode;
  logic     saturate;
  rounded_t rounded;

  assign mode = bug_i == BugTiesAway && rounding_i == RoundNearestEven ? RoundNearestAway : rounding_i;
  assign saturate = saturate_i && bug_i != BugNoSaturation;

  fp32_round u_round (.value_i, .format_i(format), .mode_i(mode), .rounded_o(rounded));

  logic [31:0] sign, largest, infinity;
  logic        has_infinity;

  assign sign         = rounded.negative ? sign_bit : '0;
  assign largest      = format.is_integer && rounded.negative ? sign_bit : sign | 32'(format.largest);
  assign has_infinity = !format.is_integer && result_type_i != TypeE4m3;
  assign infinity     = has_infinity ? largest + 1'b1 : nan;

  always_comb begin
    flags_o = '0;
    if (rounded.nan) begin
      result_o        = saturate ? '0 : nan;
      flags_o.invalid = rounded.signalling || format.is_integer;
    end else if (rounded.infinite) begin
      result_o         = saturate ? largest : infinity;
      flags_o.invalid  = !saturate && format.is_integer;
      flags_o.overflow = saturate || result_type_i == TypeE4m3;
      flags_o.inexact  = flags_o.overflow;
    end else if (format.is_integer) begin
      result_o         = rounded.negative ? -rounded.magnitude : rounded.magnitude;
      flags_o.overflow = rounded.overflow;
      flags_o.inexact  = rounded.overflow || rounded.inexact;
      if (rounded.overflow && saturate) result_o = largest;
    end else if (rounded.overflow) begin
      result_o         = saturate || stays_finite(mode, rounded.negative) ? largest : infinity;
      flags_o.overflow = 1'b1;
      flags_o.inexact  = 1'b1;
    end else if (rounded.tiny && value_i[30:0] != '0 && bug_i == BugFlushSubnormals) begin
      result_o          = sign;
      flags_o.underflow = 1'b1;
      flags_o.inexact   = 1'b1;
    end else begin
      result_o          = sign | rounded.magnitude;
      flags_o.underflow = rounded.tiny && rounded.inexact && bug_i != BugLostFlag;
      flags_o.inexact   = rounded.inexact;
    end
  end

endmodule
