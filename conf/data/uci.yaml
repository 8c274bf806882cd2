source: uci
