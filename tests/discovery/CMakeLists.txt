add_library(mock_library MODULE mock_library.c)
set_target_properties(mock_library PROPERTIES PREFIX "")
target_link_libraries(mock_library PRIVATE ${CMAKE_DL_LIBS})

ptxkit_add_test(discovery
  SOURCES doctor_test.cpp layouts_test.cpp library_test.cpp machine.cpp parsers_test.cpp
          toolkit_test.cpp
  USES ptxkit_vendor
  NEEDS mock_library ptx-doctor)
