// The reference for the sample's own instruction, which counts the set bits of a register.
package popcount_pkg;
  import tilecosim_pkg::*;

  // verilator lint_off DECLFILENAME
  class popcount_reference extends tilecosim_reference;
    // verilator lint_on DECLFILENAME
    local tilecosim cosim;

    function new(tilecosim model);
      super.new();
      cosim = model;
      model.declare_word(64'hfe00_007b, 64'hfff0_707f, "POPCOUNT", 4);
    endfunction

    virtual function bit answer(tilecosim_u64_t tag, string name, tilecosim_u64_t word);
      tilecosim_u64_t source = 0, count = 0;
      cosim.read_reg($sformatf("r%0d", word >> 15 & 31), source);
      for (; source != 0; source &= source - 1) count++;
      cosim.expect_reg(tag, 32'(word >> 7 & 31), count);
      return name == "POPCOUNT";
    endfunction
  endclass

  // Starts the model as the sample starts, and gives it the reference.
  function automatic void prepare(tilecosim cosim, string program_file, logic [63:0] arguments[2][4]);
    popcount_reference reference = new(cosim);
    tilecosim_u64_t    entry = 'h10000;
    cosim.own_reference = reference;
    cosim.load(program_file, "readmemh");
    for (int pe = 0; pe < 2; pe++) begin
      cosim.select_pe(pe);
      cosim.write_reg("pc", entry);
      cosim.write_reg("EVBASE_ACR0", entry);
      cosim.write_reg("ECONFIG_ACR0", 3);
      for (int i = 0; i < 4; i++) cosim.write_reg($sformatf("a%0d", i), arguments[pe][i]);
    end
    cosim.select_pe(0);
  endfunction

endpackage
