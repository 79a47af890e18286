"""The nodes lower_rnn and higher_rnn."""
