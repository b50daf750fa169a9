#ifndef STATS_H
#define STATS_H

double stats_mean(const double* values, int count);

#endif
