// Turns c220 assembly into the fields that the sample unit takes.
package vector_text_pkg;
  import round_pkg::*;
  import sample_pkg::*;
  import vector_pkg::*;

  // A line without its comment and its line end.
  function automatic string uncommented(string line);
    for (int i = 0; i < line.len(); i++) begin
      if (line[i] inside {";", "/", 8'h0d, 8'h0a}) return line.substr(0, i - 1);
    end
    return line;
  endfunction

  // The mnemonic and the operands of a line, in upper case.
  function automatic words_t words_of(string line);
    return split(line.toupper(), ",[]#");
  endfunction

  // The lines of a file that hold an instruction, up to an END.
  function automatic words_t instructions_in(string path);
    int file;
    words_t lines, words;
    string line;
    lines.delete();
    file = $fopen(path, "r");
    if (file == 0) $fatal(1, "cannot read +program=%s", path);
    while ($fgets(line, file) != 0) begin
      if (line.substr(0, 2) == "\357\273\277") line = line.substr(3, line.len() - 1);
      line  = uncommented(line);
      words = words_of(line);
      if (words.size() == 0) continue;
      if (words[0] == "END") break;
      lines.push_back(line);
    end
    $fclose(file);
    return lines;
  endfunction

  function automatic logic [63:0] number(string word);
    logic [63:0] value;
    int found;
    if (word.substr(0, 1) == "0X") found = $sscanf(word, "0X%h", value);
    else found = $sscanf(word, "%d", value);
    if (found != 1) $fatal(1, "`%s` is not a number", word);
    return value;
  endfunction

  function automatic logic [5:0] register(string word);
    if (word == "CTRL") return RegCtrl;
    if (word == "STATUS") return RegStatus;
    if (word == "MASK0") return RegMask0;
    if (word == "MASK1") return RegMask1;
    if (word[0] != "X") $fatal(1, "the sample unit has no register `%s`", word);
    return 6'(number(word.substr(1, word.len() - 1)));
  endfunction

  function automatic round_e rounding(string suffix);
    if (suffix == "A") return RoundNearestAway;
    if (suffix == "F") return RoundDown;
    if (suffix == "C") return RoundUp;
    if (suffix == "Z") return RoundToZero;
    if (suffix == "O") return RoundToOdd;
    return RoundNearestEven;
  endfunction

  function automatic instruction_t decode(string line);
    words_t words = words_of(line);
    words_t name = split(words[0], ".");
    string source = words[2];
    bit immediate = source[0] inside {["0" : "9"], "-"};
    instruction_t fields = '0;

    if (name[0] == "MOV" || name[0] == "MOVEMASK") begin
      fields.op = immediate ? OpMoveImmediate : OpMove;
    end else if (name[0] == "INSERT") begin
      fields.op     = immediate ? OpInsertImmediate : OpInsert;
      fields.offset = 6'(number(words[3]));
      if (!immediate) fields.width_minus_one = 6'(number(words[4]));
    end else if (name[0] == "VCONV") begin
      fields.op       = OpConvert;
      fields.layout   = 5'(register(words[3]));
      fields.rounding = rounding(name[2]);
      if (name[1] == "F322S32") fields.result = ToS32;
      else if (name[1] == "F322S16") fields.result = ToS16;
      else if (name[1] == "F322F16") fields.result = ToF16;
      else $fatal(1, "the sample unit cannot run `%s`", line);
    end else begin
      $fatal(1, "the sample unit cannot run `%s`", line);
    end

    fields.destination = register(words[1]);
    if (immediate) fields.immediate = number(source);
    else fields.source = register(source);
    return fields;
  endfunction

endpackage
