// Calls every method of the class `tilecosim`, with arrays and queues around each chunk boundary.
module package_tb;
  import tilecosim_pkg::*;

  localparam int Sizes[6] = '{0, 1, 511, 512, 513, 65536};
  localparam logic [63:0] Load = 64'h00018119;  // lbi [a1, 0], ->a0
  localparam logic [63:0] AddOne = 64'h00110115;  // addi a0, 1, ->a0

  tilecosim cosim;

  function automatic void require(bit condition, string what);
    if (!condition) $fatal(1, "failed: %s", what);
  endfunction

  function automatic logic [7:0] pattern(int index);
    return 8'(index * 7 + index / 251 + 1);
  endfunction

  function automatic void round_trip(int size, bit through_queue);
    logic [7:0] array[] = new[size], queue[$], back[];
    tilecosim_u64_t address = 64'(size) << 24 | 64'(through_queue) << 20 | 'h1000;
    queue.delete();  // Under Verilator 5.006 it outlives the call.
    for (int i = 0; i < size; i++) begin
      array[i] = pattern(i);
      queue.push_back(pattern(i));
    end
    if (through_queue) cosim.write_memory(address, queue);
    else cosim.write_memory(address, array);
    cosim.read_memory(address, size + 1, back);
    require(back.size() == size + 1, "every byte is read");
    for (int i = 0; i < size; i++) require(back[i] == pattern(i), "memory reads back");
    require(back[size] == 0, "nothing is written past the end");

    cosim.create_tile("t", "type=U8 rows=512 cols=128");
    if (through_queue) cosim.write_tile("t#1", queue);
    else cosim.write_tile("t#1", array);
    cosim.read_tile("t#1", back);
    require(back.size() == 65536, "the whole tile is read");
    for (int i = 0; i < size; i++) require(back[i] == pattern(i), "a tile reads back");
  endfunction

  // Broadcasts 0x0202 over nine repeats of a c220 vector: four whole chunks and a half.
  function automatic void bulk_compare();
    tilecosim unit = new("isa=c220 out=none", 0);
    logic [7:0] bytes[] = new[9 * 256];
    bit [15:0] predicted[tilecosim_u64_t];
    foreach (bytes[i]) bytes[i] = 2;
    unit.write_reg("X1", 'h0202);
    unit.write_reg("X2", 64'h0900080800010001);
    unit.step_text(1, 0, "MOVEV.b16 [X0], X1, X2, MASK");
    unit.predict_bytes(1, TILECOSIM_STORE, predicted);
    require(predicted.size() == bytes.size() && predicted[2303] == 2, "the stores are predicted");
    unit.compare_bytes(1, TILECOSIM_STORE, 0, bytes);
    unit.complete(1);
    unit.finish();
    unit.close();
  endfunction

  function automatic void scalars();
    tilecosim_u64_t value = 0, unknown = 0;
    int unsigned number = 0;
    bit present = 0;
    cosim.volatile_memory('h40, 'h47);
    cosim.volatile_reg("a7");
    cosim.write_reg("a1", 'h40);
    cosim.retire('h100, Load, 1, 2, 41);
    cosim.step(5, 'h104, AddOne);
    cosim.predict_reg(5, 0, present, number, value, unknown);
    require(present && number == 2 && value == 42 && unknown == 0, "the register is predicted");
    cosim.predict(5, TILECOSIM_NEXT_PC, present, value, unknown);
    require(present && value == 'h108, "the next pc is predicted");
    cosim.cancel(5);
    cosim.step(5, 'h104, AddOne);
    cosim.compare_reg(5, 2, 42);
    cosim.compare(5, TILECOSIM_STATUS, 0);
    cosim.complete(5);
    cosim.inject_trap(44);
    cosim.reset();
    cosim.read_reg("a0", value);
    require(value == 0, "a reset clears the registers");
  endfunction

  function automatic void two_state_bytes();
    byte unsigned queue[$], back[];
    logic [7:0] read[];
    queue.push_back(200);
    queue.push_back(7);
    cosim.write_memory('h900, tilecosim_from_bytes(queue));
    cosim.read_memory('h900, 2, read);
    back = tilecosim_to_bytes(read);
    require(back.size() == 2 && back[0] == 200 && back[1] == 7, "two-state bytes read back");
  endfunction

  function automatic void stateless();
    tilecosim_u64_t result;
    int unsigned flags, length;
    string text;
    int status = tilecosim_convert("", 1, 4, 1, 0, 64'h3f801000, result, flags);
    require(status == TILECOSIM_OK && result == 'h3c00 && flags == 'h10, "a tie rounds to even");
    status = tilecosim_compute("", "add", 4, 1, 0, 'h3c00, 'h3c00, 0, result, flags);
    require(status == TILECOSIM_OK && result == 'h4000, "1 + 1 is 2");
    status = tilecosim_eval("", "cvt FP32 FP16 RNA 0 3f801000", text);
    require(text == "3c01 10", "a tie rounds away");
    status = tilecosim_decode("", AddOne, length, text);
    require(length == 4 && text == "ADDI", "a word decodes");
    status = tilecosim_disassemble("", 0, AddOne, text);
    require(text == "addi a0, 1, ->a0", "a word disassembles");
  endfunction

  initial begin
    cosim = new();
    foreach (Sizes[i]) begin
      round_trip(Sizes[i], 0);
      round_trip(Sizes[i], 1);
    end
    bulk_compare();
    cosim.set_time(3);
    scalars();
    two_state_bytes();
    stateless();
    cosim.finish();
    $display("every check held");
    $finish;
  end
endmodule
