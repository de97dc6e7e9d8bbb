# Writes to OUTPUT the functions that we take from libclc's INPUT, with the library's names and SPIR's address spaces.
set(either_type "lgamma")
set(float_only "atan2|atan2pi")

execute_process(
  COMMAND "${TOOLS}/llvm-extract" "--rfunc=^_Z[0-9]+((${either_type}|${float_only})f+|(${either_type})d+)$" "--rglob=." "${INPUT}"
  COMMAND "${TOOLS}/opt" -passes=internalize,globaldce "-internalize-public-api-list=_Z*" -S
  OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)

string(REGEX REPLACE "@_Z[0-9]+(${either_type}|${float_only})f+\\(" "@__clc_\\1_f32(" text "${text}")
string(REGEX REPLACE "@_Z[0-9]+(${either_type})d+\\(" "@__clc_\\1_f64(" text "${text}")
string(REPLACE "addrspace(4)" "addrspace(2)" text "${text}")
# These differ from minnum and maxnum only in signalling NaNs and the sign of zero, and back ends need not have them.
string(REGEX REPLACE "@llvm.(min|max)imumnum" "@llvm.\\1num" text "${text}")
string(REGEX REPLACE "\n(target |![a-z])[^\n]*" "" text "${text}")
file(WRITE "${OUTPUT}" "${text}")
