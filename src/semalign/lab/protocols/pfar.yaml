# The protocol of the PFAR paper's Table 2 (Mao, Lin, Cai, He and Pei, ACM Multimedia 2013).
# Keys are those of params.yaml. Cross-validation on training items picks from each list.
#
# The paper gives neither the candidates for its penalties nor PFAR's targets. Those are ours, as
# are the baselines' settings: it names the baselines, and no more.

image_encoder: sift
text_encoder: lda
codebook: {words: 512}
lda: {topics: 10}
classifier: logistic
baselines: [ma, mcu, scm, cca, random]
pfar:
  neighbours: 8
  folds: 10
  image_mu1: [0.01, 0.1, 1]
  text_mu1: [0.01, 0.1, 1]
  distance: correlation
  extension: average
  components: null
  targets: labels
ma:
  image_mu: [0.01, 0.1, 1]
  text_mu: [0.01, 0.1, 1]
  distance: correlation
  components: null
mcu: {distance: correlation}
cca: {ridge: 1.0e-6, components: 9, distance: cosine}  # ten topic shares span nine directions
scm: {ridge: 1.0e-6, components: 9, distance: cosine}
