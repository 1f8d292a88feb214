"""The three loops behind every B-spline operation: the basis, and sums against or into its tensor product.

`fixed` is a tuple whose length tells the compiler the width of the inner loop, which it then unrolls.
An empty tuple selects the one general version, so that small jobs never wait for another compilation.
Both do the same arithmetic in the same order. Unsigned indices spare numba's check for negative ones.
"""

from numba import uint64

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.kernels import kernel

Fixed = tuple[int, ...]


@kernel()
def basis(x: Array, cells: Array, lookup: Array, pieces: Array, first: Array, values: Array, fixed: Fixed) -> None:
    """For each x: the index of its first non-zero B-spline, and the values of all that are non-zero."""
    width = len(fixed) if len(fixed) else values.shape[1]
    low, last_slot = cells[0, 0], len(lookup) - 1.0
    slots_per_unit = last_slot / (cells[-1, 0] - low)
    for row in range(len(x)):
        slot = (x[row] - low) * slots_per_unit
        slot = slot if slot > 0.0 else 0.0
        cell = uint64(lookup[uint64(slot if slot < last_slot else last_slot)])
        cell += uint64(x[row] > cells[cell, 1])
        while x[row] > cells[cell, 1]:
            cell += uint64(1)
        t = (x[row] - cells[cell, 0]) * cells[cell, 2]
        first[row] = cells[cell, 3]
        for spline in range(width):
            value = pieces[cell, width - 1, spline]
            for power in range(1, width):
                value = value * t + pieces[cell, uint64(width - 1 - power), spline]
            values[row, spline] = value


@kernel()
def outer_rows(left: Array, right: Array, product: Array) -> None:
    """product[row, a, b] = left[row, a] · right[row, b]"""
    for row in range(len(left)):
        for a in range(left.shape[1]):
            for b in range(right.shape[1]):
                product[row, a, b] = left[row, a] * right[row, b]


@kernel()
def gather(start: Array, offsets: Array, lead: Array, last: Array, table: Array, out: Array, fixed: Fixed) -> None:
    """out[row] = Σ lead[row, a] · last[row, b] · table[start[row] + offsets[a] + b]"""
    width = len(fixed) if len(fixed) else last.shape[1]
    for row in range(len(start)):
        total = 0.0
        for a in range(len(offsets)):
            at = uint64(start[row] + offsets[a])
            line = 0.0
            for b in range(width):
                line += last[row, b] * table[at + uint64(b)]
            total += lead[row, a] * line
        out[row] = total


@kernel()
def scatter(start: Array, offsets: Array, lead: Array, last: Array, table: Array, amount: Array, fixed: Fixed) -> None:
    """The transpose of `gather`: adds each row's tensor product, times `amount[row]`, into `table`."""
    width = len(fixed) if len(fixed) else last.shape[1]
    for row in range(len(start)):
        for a in range(len(offsets)):
            at = uint64(start[row] + offsets[a])
            share = amount[row] * lead[row, a]
            for b in range(width):
                table[at + uint64(b)] += share * last[row, b]


@kernel()
def pair_products(values: Array, left: Array, right: Array, products: Array) -> None:
    """products[row, k] = values[row, left[k]] · values[row, right[k]], or 0 where `right[k]` is past the end."""
    for k in range(len(left)):
        a, b = uint64(left[k]), uint64(right[k])
        for row in range(len(values)):
            products[row, k] = values[row, a] * values[row, b] if b < values.shape[1] else 0.0
