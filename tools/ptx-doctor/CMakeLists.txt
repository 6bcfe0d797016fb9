ptxkit_add_tool(ptx-doctor gpus.cpp json.cpp main.cpp report.cpp text.cpp)
