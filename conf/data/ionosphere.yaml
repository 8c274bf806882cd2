source: shipped
name: Ionosphere
credit: Sigillito, Wing, Hutton and Baker (1989), UCI 52, CC BY 4.0; rounded to three decimals
files: {all: ionosphere.csv}
target: class
