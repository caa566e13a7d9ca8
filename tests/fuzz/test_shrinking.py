import unittest

from hunt import generate, shrink


class Shrinking(unittest.TestCase):
    def test_leaves_only_what_the_failure_needs(self):
        for seed in range(30):
            program = generate(seed)
            statements = list(program.root.within(frozenset()))
            culprits = {statements[len(statements) // 3], statements[-1]}

            def try_out(variants, culprits=culprits):
                return {name: "wrong" for name, (it, gone) in variants.items() if culprits <= set(it.root.within(gone))}

            needed = {it for it in statements if culprits & {it, *it.within(frozenset())}}
            with self.subTest(seed=seed):
                self.assertEqual(set(program.root.within(shrink(program, try_out))), needed)
