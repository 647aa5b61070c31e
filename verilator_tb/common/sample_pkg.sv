// What both sample benches need: plusargs, random stalls and test data.
package sample_pkg;

  localparam int unsigned MemoryBytes = 'h100000;
  // Where the benches put their test data.
  localparam int unsigned DataBase = 'h20000;
  localparam int unsigned DataBytes = 'h4000;

  typedef logic [7:0] bytes_t[];
  typedef string words_t[$];
  typedef logic [$clog2(MemoryBytes)-1:0] address_t;

  function automatic string text_plusarg(string name, string otherwise);
    string value;
    if ($value$plusargs({name, "=%s"}, value)) return value;
    return otherwise;
  endfunction

  function automatic int unsigned number_plusarg(string name, int unsigned otherwise);
    int unsigned value;
    if ($value$plusargs({name, "=%d"}, value)) return value;
    return otherwise;
  endfunction

  // Splits text at white space and at the characters of `separators`.
  function automatic words_t split(string text, string separators = "");
    words_t words;
    int start = 0;
    words.delete();
    for (int i = 0; i <= text.len(); i++) begin
      bit ends = i == text.len() || text[i] <= " ";
      for (int j = 0; j < separators.len(); j++) ends |= text[i] == separators[j];
      if (ends && i > start) words.push_back(text.substr(start, i - 1));
      if (ends) start = i + 1;
    end
    return words;
  endfunction

  // The place among `names` of the bug that +bug=NAME turns on.
  function automatic int planted_bug(string names);
    words_t choices = split(names);
    string wanted = text_plusarg("bug", "none");
    for (int i = 0; i < choices.size(); i++) if (choices[i] == wanted) return i;
    $fatal(1, "no bug is called `%s`; the choices are: %s", wanted, names);
    return 0;
  endfunction

  // Random bits that depend on nothing else, so a seed means the same in every simulator.
  function automatic logic [31:0] scrambled(logic [31:0] seed, logic [31:0] index);
    logic [63:0] bits = {seed, index};
    repeat (2) bits = (bits ^ bits >> 31) * 64'h9e37_79b9_7f4a_7c15 + 1;
    return bits[63:32];
  endfunction

  // An FP32 value near a corner of some conversion. The kinds take turns, so that every seed
  // reaches all of them.
  function automatic logic [31:0] corner(int unsigned index, logic [31:0] random);
    // Halfway past the largest FP16, BF16, E4M3, E5M2, S8 and S16, and the end of S32.
    logic [30:0] limits[7] = '{
      'h477f_f000, 'h7f7f_8000, 'h43e8_0000, 'h4770_0000, 'h42ff_0000, 'h46ff_ff00, 'h4f00_0000
    };
    // Halfway below the least normal FP16, BF16, E4M3 and E5M2, at full precision.
    logic [30:0] floors[4] = '{'h387f_f000, 'h007f_c000, 'h3c78_0000, 'h3870_0000};
    logic [30:0] specials[4] = '{'h7fc0_0000, 'h7f80_0000, 'h7fa0_0001, 'h0};
    int unsigned fraction_bits[4] = '{10, 7, 3, 2};

    int unsigned turn = index / 9;
    logic [30:0] nudge = 31'(random % 3) - 1'b1;
    logic [30:0] ordinary = {8'd122 + 8'(random[26:24]), random[22:0]};
    logic [30:0] half = 31'd1 << 22 - fraction_bits[turn%4];
    logic [30:0] tie = ordinary & ~(4 * half - 1) | (turn[2] ? 3 * half : half);
    logic [30:0] magnitude;

    case (index % 9)
      0: magnitude = tie;
      1: magnitude = tie + nudge;
      2: magnitude = {8'd131, random[3:0], 1'b1, 18'b0};  // 16.5 to 31.5
      3: magnitude = limits[turn%7] + nudge;
      4: magnitude = floors[turn%4] + nudge;
      5: magnitude = {8'd101 + 8'(turn % 20), random[22:0]};  // subnormal in FP16 or FP8
      6: magnitude = specials[turn%4];
      7: magnitude = random[30:0];
      default: magnitude = ordinary;
    endcase
    return {random[31], magnitude};
  endfunction

  function automatic bytes_t test_data(int unsigned seed);
    bytes_t data = new[DataBytes];
    for (int unsigned i = 0; i < DataBytes / 4; i++) begin
      logic [31:0] value = corner(i, scrambled(~seed, i));
      for (int j = 0; j < 4; j++) data[4*i+j] = value[8*j+:8];
    end
    return data;
  endfunction

endpackage
