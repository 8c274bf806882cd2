source: shipped
name: Glass
credit: German (1987), UCI 42, CC BY 4.0
files: {all: glass.csv}
target: class
