ptxkit_add_tool(ptx-compile arguments.cpp main.cpp outputs.cpp setup.cpp spellings.cpp
                supervisor.cpp)
