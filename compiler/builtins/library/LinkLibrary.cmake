# Links PARTS into OUTPUT, in which every function is optimised and calls only intrinsics and primitives.
execute_process(COMMAND "${TOOLS}/llvm-link" -S ${PARTS} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)

# libclc and the primitives use the default calling convention.
string(REPLACE " spir_func " " " text "${text}")
string(REGEX REPLACE "\n(target triple|![a-z])[^\n]*" "" text "${text}")
file(WRITE linked.ll "${text}")

# Items run in lock step, where a select is cheaper than a branch around a few instructions.
execute_process(
  COMMAND "${TOOLS}/opt" "-passes=default<O2>,strip,strip-dead-prototypes"
          -force-attribute=alwaysinline -vectorize-slp=false -vectorize-loops=false
          -phi-node-folding-threshold=12 -two-entry-phi-node-folding-threshold=24 linked.ll -o "${OUTPUT}"
  COMMAND_ERROR_IS_FATAL ANY)
