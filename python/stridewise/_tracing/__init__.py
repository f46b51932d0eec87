"""Traces a Python function, so that a later call gives what the plain call would give.

The body runs on its real arguments and the real program state, with its ops recorded instead of
run. Meanwhile we note what it can read and what it changes, as a replay program:

    def step(x):                 guards    x is float32[8]; cfg is a dict; cfg["lr"] equals 0.1;
        m.w = m.w - cfg["lr"]*x            m is a Model; m.w is float32[8]
                                 run       the recorded ops, on the inputs x and m.w
                                 effects   m.w = the first output

A later call whose guards hold runs the program, in C++, and not the body. This resembles PyTorch's
Dynamo, but Python itself interprets the body. A trace that has touched what no guard can describe,
such as a clock, serves the call that made it and is not kept.

    trace       one traced call, from start to end
    export      the one call of a function that is exported
    monitor     reports the code that runs and the C functions that it calls
    purity      tells which of those have hidden state
    bytecode    finds the names that code uses, and how
    state       starts from those names, and the arguments
    walk        follows references; objects, attributes and contents guard what it finds
    places      the slots and containers that a body may change
    numbers     stand-ins for the numbers that are inputs rather than constants
    conversion  other libraries' arrays that the body converts
    regions     refuses the loops and branches that change Python state
    effects     makes the results anew, and repeats the changes
    program     collects the steps
"""
