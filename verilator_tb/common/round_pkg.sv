// Rounding as both sample units do it.
package round_pkg;

  // In the order of B.DATR's RMode codes.
  typedef enum logic [2:0] {
    RoundDefault,
    RoundNearestEven,
    RoundToZero,
    RoundDown,
    RoundUp,
    RoundNearestAway,
    RoundToOdd,
    RoundNearestUp
  } round_e;

  // A result format. An integer is signed.
  typedef struct packed {
    logic        is_integer;
    logic [3:0]  fraction_bits;
    logic [7:0]  least_exponent;  // of a normal value, with FP32's bias
    logic [30:0] largest;         // the bits of the largest finite value
  } format_t;

  // An FP32 value after rounding, before any rule for special or out-of-range values.
  typedef struct packed {
    logic        negative;
    logic        nan;
    logic        signalling;
    logic        infinite;
    logic [31:0] magnitude;  // exponent and fraction, or the low bits of an integer
    logic        overflow;
    logic        inexact;
    logic        tiny;       // below the least normal, even when rounded at full precision
  } rounded_t;

  // Whether a magnitude goes up by one. `guard` is the first dropped bit, `sticky` the OR of the rest.
  function automatic logic rounds_up(round_e mode, logic negative, logic odd, logic guard,
                                     logic sticky);
    unique case (mode)
      RoundNearestEven: return guard && (sticky || odd);
      RoundNearestAway: return guard;
      RoundNearestUp:   return guard && (sticky || !negative);
      RoundDown:        return (guard || sticky) && negative;
      RoundUp:          return (guard || sticky) && !negative;
      RoundToOdd:       return (guard || sticky) && !odd;
      default:          return 1'b0;
    endcase
  endfunction

  // Whether an overflow gives the largest finite value instead of infinity.
  function automatic logic stays_finite(round_e mode, logic negative);
    return mode == RoundToZero || mode == RoundToOdd || mode == (negative ? RoundUp : RoundDown);
  endfunction

endpackage
