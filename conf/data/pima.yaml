source: shipped
name: Pima diabetes
credit: Smith, Everhart, Dickson, Knowler and Johannes (1988), from the US National Institute of Diabetes and Digestive and Kidney Diseases
files: {all: pima.csv}
target: class
