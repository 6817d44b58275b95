from gatewright.papers.knn.scans import load_pair, modelled_scan


def test_halves_are_disjoint_and_in_scan_order():
    place = {tuple(point): number for number, point in enumerate(modelled_scan(3).tolist())}
    first, second = (
        [place[tuple(point)] for point in half.tolist()] for half in load_pair([3], 9000, seed=0)
    )
    assert len({*first, *second}) == 18000
    assert (first, second) == (sorted(first), sorted(second))
