source: shipped
name: Tic-tac-toe
credit: Aha (1991), UCI 101, CC BY 4.0
files: {all: tic_tac_toe.csv}
target: class
