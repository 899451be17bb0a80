// The statements that search or change PATH. Each takes its operands as native/README.md lists them.
#pragma once

void leave_path(char **operands);
void find_program(char **operands);
void add_stand_in(char **operands);
