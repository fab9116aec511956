bootstrap: {enable: false} # The tests bring clingo.
