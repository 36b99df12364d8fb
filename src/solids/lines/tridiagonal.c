#include "solids/lines/tridiagonal.h"

/* L D L^T. An inverse by cofactors would lose twice as many digits to a stiff segment. */
typedef struct {
    double l10, l20, l21, inverse[3];
} Factors;

static bool factor(const NbMatrix *matrix, Factors *f) {
    const double(*a)[3] = matrix->at;
    f->inverse[0] = 1 / a[0][0];
    f->l10 = a[1][0] * f->inverse[0];
    f->l20 = a[2][0] * f->inverse[0];
    double second = a[1][1] - f->l10 * a[1][0], mixed = a[2][1] - f->l20 * a[1][0];
    f->inverse[1] = 1 / second;
    f->l21 = mixed * f->inverse[1];
    double third = a[2][2] - f->l20 * a[2][0] - f->l21 * mixed;
    f->inverse[2] = 1 / third;
    return a[0][0] > 0 && second > 0 && third > 0;
}

static inline void divide(const Factors *f, double x[3]) {
    double second = x[1] - f->l10 * x[0];
    x[2] = (x[2] - f->l20 * x[0] - f->l21 * second) * f->inverse[2];
    x[1] = second * f->inverse[1] - f->l21 * x[2];
    x[0] = x[0] * f->inverse[0] - f->l10 * x[1] - f->l20 * x[2];
}

bool nb_chain_solve(NbChainRow *rows, size_t count) {
    for (NbChainRow *row = rows; row < rows + count; row++) {
        Factors factors;
        if (!factor(&row->own, &factors)) return false;
        divide(&factors, row->value);
        if (row + 1 == rows + count) break;
        NbMatrix coupling = row->coupling;
        for (int k = 0; k < 3; k++) divide(&factors, row->coupling.at[k]);
        for (int k = 0; k < 3; k++) {
            row[1].value[k] += nb_dot(coupling.at[k], row->value);
            for (int n = 0; n <= k; n++) row[1].own.at[k][n] -= nb_dot(coupling.at[k], row->coupling.at[n]);
        }
    }
    for (size_t k = count; k-- > 1;) {
        NbChainRow *row = &rows[k - 1];
        for (int n = 0; n < 3; n++)
            nb_add_scaled(row->value, rows[k].value[n], row->coupling.at[n], row->value);
    }
    return true;
}
