# LIBRARY exports all that C_HEADER declares, and nothing that is not ptxkit's own.

execute_process(COMMAND "${NM}" --dynamic --defined-only --format=just-symbols "${LIBRARY}"
                OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n]+" exported "${listing}")

set(foreign ${exported})
list(FILTER foreign EXCLUDE REGEX "^(ptxkit_|_ZN[KRO]*6ptxkit)")
if(foreign)
  message(FATAL_ERROR "These exported names are not ptxkit's: ${foreign}")
endif()

set(leaked ${exported})
list(FILTER leaked INCLUDE REGEX "4llvm[0-9]|8nlohmann|3fmt[0-9]")
if(leaked)
  message(FATAL_ERROR "These exported functions take a third party's type: ${leaked}")
endif()

file(READ "${C_HEADER}" header)
string(REGEX MATCHALL "ptxkit_[a-z0-9_]+\\(" missing "${header}")
list(TRANSFORM missing REPLACE "\\($" "")
list(REMOVE_ITEM missing ${exported})
if(missing)
  message(FATAL_ERROR "These functions are declared but not exported: ${missing}")
endif()
