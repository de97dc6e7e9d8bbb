# Writes the name tables of grammar.cpp, as rows of {"name", number}, from the files of SPIRV-Headers.
find_path(TERACL_SPIRV_GRAMMAR spirv.core.grammar.json PATH_SUFFIXES spirv/unified1 REQUIRED)

function(teracl_grammar_table table input row_pattern)
  file(READ "${TERACL_SPIRV_GRAMMAR}/${input}" text)
  string(REGEX MATCHALL "${row_pattern}" rows "${text}")
  list(TRANSFORM rows REPLACE "${row_pattern}" "{\"\\1\", \\2},")
  list(JOIN rows "\n" rows)
  file(CONFIGURE OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/generated/${table}.inc" CONTENT "${rows}\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${TERACL_SPIRV_GRAMMAR}/${input}")
endfunction()

foreach(kind Op AddressingModel BuiltIn Capability Decoration ExecutionMode ExecutionModel LinkageType MemoryModel
        StorageClass)
  teracl_grammar_table(${kind} spirv.h " Spv${kind}([A-Z][A-Za-z0-9_]*) = ([0-9]+),")
endforeach()
teracl_grammar_table(OpenClStd extinst.opencl.std.100.grammar.json
                     "\"opname\" *: *\"([a-z0-9_]+)\",[ \n]*\"opcode\" *: *([0-9]+)")
