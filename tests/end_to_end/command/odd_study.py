"""The study that these tests share: its file, target and labels are all awkward."""

LABELS = ["<b>", "<=50K", "=1+1", "品質", "a_b & 5%"]
FILE, TARGET = "données (1); #2.csv", "$y$, (é)"
STUDY = [
    "experiment=smoke", "data=file", f"data.path={FILE}", f"data.target={TARGET}",
    "models=[svm_mixed,svm_gaussian,logistic]", "split.protocols=[random,grouped]",
]  # fmt: skip
