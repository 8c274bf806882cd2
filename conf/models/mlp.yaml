mlp:
  label: Neural network
  estimator:
    _target_: sklearn.neural_network.MLPClassifier
    hidden_layer_sizes: [32]
    learning_rate_init: 0.01
    tol: 0.001
    max_iter: 2000
  grid:
    alpha: [0.01, 0.1, 1.0, 10.0]
  larger_is_simpler: [alpha]
