source: shipped
name: Balance scale
credit: Siegler (1976), UCI 12, CC BY 4.0
files: {all: balance_scale.csv}
target: class
