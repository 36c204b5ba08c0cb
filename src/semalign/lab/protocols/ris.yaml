# The protocol of the RIS paper's Table 3 (Costa Pereira and Vasconcelos, CVIU 2014).
# Keys are those of params.yaml. Cross-validation on training items picks from each list.

# From the paper.
image_encoder: sift
text_encoder: lda
codebook: {words: 1024}
lda: {topics: 100}
transductive: true  # LDA learns from all texts
test_fraction: 0.3  # where the source has no split of its own
classifier: logistic
similarity: kl
rho: 0
baselines: [tti, mmdt, gfk, dt_symm, dt_asymm, qbse, random]
gfk: {distance: euclidean, dimensions: [2, 3, 4]}
dt_symm: {distance: euclidean}
ris:
  strategy: interpolation
  weights: logistic

  # Ours. With text_pull 0 and sharpening 1, RIS is the paper's as it is written.
  text_pull: [0, 0.1, 1, 10]
sharpening: [1, 2, 4, 8, 16]  # for ris, qbse, tti and mmdt alike
