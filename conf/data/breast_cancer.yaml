source: sklearn
name: Breast cancer (diagnostic)
credit: Wolberg, Mangasarian, Street and Street (1993), UCI 17, as shipped with scikit-learn
loader: breast_cancer
target: target
