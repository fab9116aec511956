#include <stdio.h>
#include <tally.h>

int main(void) {
  const int items[] = {3, 9, 30};
  printf("sum is %d\n", tally_sum_int(items, 3));
  return 0;
}
