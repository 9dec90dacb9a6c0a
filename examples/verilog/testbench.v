// Reads the vectors named by +vectors=FILE, and prints each input with the converter's result.
module testbench;
  reg  [31:0] x;
  wire [15:0] result;
  reg  [8*1024-1:0] path, line;
  integer file;

  f32_to_f16 converter (.x(x), .result(result));

  initial begin
    if (!$value$plusargs("vectors=%s", path)) $fatal(1, "give +vectors=FILE");
    file = $fopen(path, "r");
    if (!file) $fatal(1, "can't open %0s", path);
    while ($fgets(line, file))
      if ($sscanf(line, "%h", x) == 1) #1 $display("%h %h", x, result);
      // The header goes along, so that verify knows the operation and notices lost lines.
      else $write("%0s", line);
    $finish(0);
  end
endmodule
