source: sklearn
name: Iris
credit: Fisher (1936), UCI 53, as shipped with scikit-learn
loader: iris
target: target
