# The built-in catalogue. docs/models.md describes the format and the ranking.
#
# It holds the directions that reach a chrF of 45 (28 into Chinese, Japanese and Korean) in the
# OPUS-MT leaderboard's published scores, mostly on FLORES. The OPUS-MT models are by the University
# of Helsinki (Tiedemann and Thottingal, 2020), and M2M-100 is by Meta (Fan and others, 2020). Where a
# model's card could not be read, its licence is that of the other models of its release.
version: 1
models:
  # The first choice for each pair.
  - name: Helsinki-NLP/opus-mt-ceb-en
    licence: Apache-2.0
    pairs: ["ceb:en"]
  - name: Helsinki-NLP/opus-mt-de-en
    licence: Apache-2.0
    pairs: ["de:en"]
  - name: Helsinki-NLP/opus-mt-en-alv
    licence: Apache-2.0
    pairs: ["en:zu"]
    target_tokens: {zu: ">>zul<<"}
  - name: Helsinki-NLP/opus-mt-en-ceb
    licence: Apache-2.0
    pairs: ["en:ceb"]
  - name: Helsinki-NLP/opus-mt-en-da
    licence: Apache-2.0
    pairs: ["en:da"]
  - name: Helsinki-NLP/opus-mt-en-de
    licence: CC-BY-4.0
    pairs: ["en:de"]
  - name: Helsinki-NLP/opus-mt-en-el
    licence: Apache-2.0
    pairs: ["en:el"]
  - name: Helsinki-NLP/opus-mt-en-eo
    licence: Apache-2.0
    pairs: ["en:eo"]
  - name: Helsinki-NLP/opus-mt-en-es
    licence: Apache-2.0
    pairs: ["en:es"]
  - name: Helsinki-NLP/opus-mt-en-eu
    licence: Apache-2.0
    pairs: ["en:eu"]
  - name: Helsinki-NLP/opus-mt-en-fi
    licence: Apache-2.0
    pairs: ["en:fi"]
  - name: Helsinki-NLP/opus-mt-en-fr
    licence: Apache-2.0
    pairs: ["en:fr"]
  - name: Helsinki-NLP/opus-mt-en-ga
    licence: Apache-2.0
    pairs: ["en:ga"]
  - name: Helsinki-NLP/opus-mt-en-ha
    licence: Apache-2.0
    pairs: ["en:ha"]
  - name: Helsinki-NLP/opus-mt-en-he
    licence: Apache-2.0
    pairs: ["en:he"]
  - name: Helsinki-NLP/opus-mt-en-ht
    licence: Apache-2.0
    pairs: ["en:ht"]
  - name: Helsinki-NLP/opus-mt-en-ilo
    licence: Apache-2.0
    pairs: ["en:ilo"]
  - name: Helsinki-NLP/opus-mt-en-it
    licence: Apache-2.0
    pairs: ["en:it"]
  - name: Helsinki-NLP/opus-mt-en-mt
    licence: Apache-2.0
    pairs: ["en:mt"]
  - name: Helsinki-NLP/opus-mt-en-nl
    licence: Apache-2.0
    pairs: ["en:nl"]
  - name: Helsinki-NLP/opus-mt-en-nso
    licence: Apache-2.0
    pairs: ["en:nso"]
  - name: Helsinki-NLP/opus-mt-en-ny
    licence: Apache-2.0
    pairs: ["en:ny"]
  - name: Helsinki-NLP/opus-mt-en-sn
    licence: Apache-2.0
    pairs: ["en:sn"]
  - name: Helsinki-NLP/opus-mt-en-sq
    licence: Apache-2.0
    pairs: ["en:sq"]
  - name: Helsinki-NLP/opus-mt-en-st
    licence: Apache-2.0
    pairs: ["en:st"]
  - name: Helsinki-NLP/opus-mt-en-sv
    licence: Apache-2.0
    pairs: ["en:sv"]
  - name: Helsinki-NLP/opus-mt-en-sw
    licence: Apache-2.0
    pairs: ["en:sw"]
  - name: Helsinki-NLP/opus-mt-en-tl
    licence: Apache-2.0
    pairs: ["en:fil"]
  - name: Helsinki-NLP/opus-mt-en-tn
    licence: Apache-2.0
    pairs: ["en:tn"]
  - name: Helsinki-NLP/opus-mt-en-ts
    licence: Apache-2.0
    pairs: ["en:ts"]
  - name: Helsinki-NLP/opus-mt-en-ur
    licence: Apache-2.0
    pairs: ["en:ur"]
  - name: Helsinki-NLP/opus-mt-en-xh
    licence: Apache-2.0
    pairs: ["en:xh"]
  - name: Helsinki-NLP/opus-mt-en-zh
    licence: Apache-2.0
    pairs: ["en:zh-Hans"]
    target_tokens: {zh-Hans: ">>cmn_Hans<<"}
  - name: Helsinki-NLP/opus-mt-eo-en
    licence: Apache-2.0
    pairs: ["eo:en"]
  - name: Helsinki-NLP/opus-mt-es-en
    licence: Apache-2.0
    pairs: ["es:en"]
  - name: Helsinki-NLP/opus-mt-fi-en
    licence: Apache-2.0
    pairs: ["fi:en"]
  - name: Helsinki-NLP/opus-mt-fr-en
    licence: Apache-2.0
    pairs: ["fr:en"]
  - name: Helsinki-NLP/opus-mt-ha-en
    licence: Apache-2.0
    pairs: ["ha:en"]
  - name: Helsinki-NLP/opus-mt-ht-en
    licence: Apache-2.0
    pairs: ["ht:en"]
  - name: Helsinki-NLP/opus-mt-hu-en
    licence: Apache-2.0
    pairs: ["hu:en"]
  - name: Helsinki-NLP/opus-mt-ilo-en
    licence: Apache-2.0
    pairs: ["ilo:en"]
  - name: Helsinki-NLP/opus-mt-it-en
    licence: Apache-2.0
    pairs: ["it:en"]
  - name: Helsinki-NLP/opus-mt-ja-en
    licence: Apache-2.0
    pairs: ["ja:en"]
  - name: Helsinki-NLP/opus-mt-ko-en
    licence: Apache-2.0
    pairs: ["ko:en"]
  - name: Helsinki-NLP/opus-mt-mul-en
    licence: Apache-2.0
    pairs: ["hy:en"]
  - name: Helsinki-NLP/opus-mt-nl-en
    licence: Apache-2.0
    pairs: ["nl:en"]
  - name: Helsinki-NLP/opus-mt-nso-en
    licence: Apache-2.0
    pairs: ["nso:en"]
  - name: Helsinki-NLP/opus-mt-ny-en
    licence: Apache-2.0
    pairs: ["ny:en"]
  - name: Helsinki-NLP/opus-mt-pa-en
    licence: Apache-2.0
    pairs: ["pa:en"]
  - name: Helsinki-NLP/opus-mt-pl-en
    licence: Apache-2.0
    pairs: ["pl:en"]
  - name: Helsinki-NLP/opus-mt-rw-en
    licence: Apache-2.0
    pairs: ["rw:en"]
  - name: Helsinki-NLP/opus-mt-sn-en
    licence: Apache-2.0
    pairs: ["sn:en"]
  - name: Helsinki-NLP/opus-mt-sq-en
    licence: Apache-2.0
    pairs: ["sq:en"]
  - name: Helsinki-NLP/opus-mt-st-en
    licence: Apache-2.0
    pairs: ["st:en"]
  - name: Helsinki-NLP/opus-mt-tc-base-en-sh
    licence: CC-BY-4.0
    pairs: ["en:bs", "en:hr", "en:sr-Latn"]
    target_tokens: {bs: ">>bos_Latn<<", hr: ">>hrv<<", sr-Latn: ">>srp_Latn<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-afa-en
    licence: Apache-2.0
    pairs: ["am:en", "mt:en"]
  - name: Helsinki-NLP/opus-mt-tc-bible-big-bnt-deu_eng_fra_por_spa
    licence: Apache-2.0
    pairs: ["sw:en", "zu:en"]
    target_tokens: {en: ">>eng<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-deu_eng_fra_por_spa-gmw
    licence: Apache-2.0
    pairs: ["en:af", "en:lb", "fr:nl", "pt:de", "pt:nl"]
    target_tokens: {af: ">>afr<<", lb: ">>ltz<<", nl: ">>nld<<", de: ">>deu<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-deu_eng_fra_por_spa-iir
    licence: Apache-2.0
    pairs: ["en:bn", "en:ckb", "en:fa", "en:gu", "en:hi", "en:mr", "en:si", "en:tg"]
    target_tokens: {bn: ">>ben<<", ckb: ">>ckb<<", fa: ">>pes<<", gu: ">>guj<<", hi: ">>hin<<",
      mr: ">>mar<<", si: ">>sin<<", tg: ">>tgk<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-deu_eng_fra_por_spa-ine
    licence: Apache-2.0
    pairs: ["en:cy"]
    target_tokens: {cy: ">>cym<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-deu_eng_fra_por_spa-itc
    licence: Apache-2.0
    pairs: ["en:ast", "en:ca", "en:gl", "en:oc", "de:pt", "de:ro", "es:pt", "fr:it", "fr:pt",
      "pt:es", "pt:fr", "pt:it", "pt:ro"]
    target_tokens: {ast: ">>ast<<", ca: ">>cat<<", gl: ">>glg<<", oc: ">>oci<<", pt: ">>por<<",
      ro: ">>ron<<", it: ">>ita<<", es: ">>spa<<", fr: ">>fra<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-deu_eng_fra_por_spa-mkh
    licence: Apache-2.0
    pairs: ["en:vi"]
    target_tokens: {vi: ">>vie<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-deu_eng_fra_por_spa-pqw
    licence: Apache-2.0
    pairs: ["en:id", "en:jv", "en:ms", "en:war"]
    target_tokens: {id: ">>ind<<", jv: ">>jav<<", ms: ">>msa<<", war: ">>war<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-deu_eng_fra_por_spa-sla
    licence: Apache-2.0
    pairs: ["en:mk", "en:pl", "en:sl", "en:sr-Cyrl", "fr:cs", "pt:cs", "pt:pl"]
    target_tokens: {mk: ">>mkd<<", pl: ">>pol<<", sl: ">>slv<<", sr-Cyrl: ">>srp_Cyrl<<",
      cs: ">>ces<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-deu_eng_fra_por_spa-trk
    licence: Apache-2.0
    pairs: ["en:az", "en:kk", "en:uz"]
    target_tokens: {az: ">>aze_Latn<<", kk: ">>kaz<<", uz: ">>uzb_Latn<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-dra-en
    licence: Apache-2.0
    pairs: ["kn:en", "ml:en", "ta:en", "te:en"]
  - name: Helsinki-NLP/opus-mt-tc-bible-big-gmq-en
    licence: Apache-2.0
    pairs: ["nn:en"]
  - name: Helsinki-NLP/opus-mt-tc-bible-big-gmw-deu_eng_fra_por_spa
    licence: Apache-2.0
    pairs: ["af:en", "lb:en", "nl:de", "nl:pt"]
    target_tokens: {en: ">>eng<<", de: ">>deu<<", pt: ">>por<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-iir-en
    licence: Apache-2.0
    pairs: ["as:en", "bn:en", "ckb:en", "gu:en", "hi:en", "mr:en"]
  - name: Helsinki-NLP/opus-mt-tc-bible-big-inc-deu_eng_fra_por_spa
    licence: Apache-2.0
    pairs: ["ne:en", "si:en"]
    target_tokens: {en: ">>eng<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-ira-deu_eng_fra_por_spa
    licence: Apache-2.0
    pairs: ["fa:en", "tg:en"]
    target_tokens: {en: ">>eng<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-mkh-deu_eng_nld
    licence: Apache-2.0
    pairs: ["km:en", "vi:en"]
    target_tokens: {en: ">>eng<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-pqw-en
    licence: Apache-2.0
    pairs: ["id:en", "jv:en", "ms:en"]
  - name: Helsinki-NLP/opus-mt-tc-bible-big-roa-en
    licence: Apache-2.0
    pairs: ["ast:en", "gl:en", "oc:en", "pt:en", "pt-BR:en", "ro:en"]
  - name: Helsinki-NLP/opus-mt-tc-bible-big-sla-en
    licence: Apache-2.0
    pairs: ["be:en", "sr-Cyrl:en"]
  - name: Helsinki-NLP/opus-mt-tc-bible-big-tai-deu_eng_fra_por_spa
    licence: Apache-2.0
    pairs: ["lo:en", "th:en"]
    target_tokens: {en: ">>eng<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-trk-deu_eng_fra_por_spa
    licence: Apache-2.0
    pairs: ["az:en", "ba:en", "kk:en", "tt:en", "uz:en"]
    target_tokens: {en: ">>eng<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-zhx-en
    licence: Apache-2.0
    pairs: ["zh-Hant:en"]
  - name: Helsinki-NLP/opus-mt-tc-big-ar-en
    licence: CC-BY-4.0
    pairs: ["ar:en"]
  - name: Helsinki-NLP/opus-mt-tc-big-bg-en
    licence: CC-BY-4.0
    pairs: ["bg:en"]
  - name: Helsinki-NLP/opus-mt-tc-big-cat_oci_spa-en
    licence: CC-BY-4.0
    pairs: ["ca:en"]
  - name: Helsinki-NLP/opus-mt-tc-big-cel-en
    licence: CC-BY-4.0
    pairs: ["cy:en", "ga:en"]
  - name: Helsinki-NLP/opus-mt-tc-big-ces_slk-en
    licence: CC-BY-4.0
    pairs: ["cs:en", "sk:en"]
  - name: Helsinki-NLP/opus-mt-tc-big-de-zle
    licence: CC-BY-4.0
    pairs: ["de:ru"]
    target_tokens: {ru: ">>rus<<"}
  - name: Helsinki-NLP/opus-mt-tc-big-el-en
    licence: CC-BY-4.0
    pairs: ["el:en"]
  - name: Helsinki-NLP/opus-mt-tc-big-en-ar
    licence: CC-BY-4.0
    pairs: ["en:ar"]
    target_tokens: {ar: ">>ara<<"}
  - name: Helsinki-NLP/opus-mt-tc-big-en-bg
    licence: CC-BY-4.0
    pairs: ["en:bg"]
  - name: Helsinki-NLP/opus-mt-tc-big-en-ces_slk
    licence: CC-BY-4.0
    pairs: ["en:cs", "en:sk"]
    target_tokens: {cs: ">>ces<<", sk: ">>slk<<"}
  - name: Helsinki-NLP/opus-mt-tc-big-en-et
    licence: CC-BY-4.0
    pairs: ["en:et"]
  - name: Helsinki-NLP/opus-mt-tc-big-en-gmq
    licence: CC-BY-4.0
    pairs: ["en:is", "en:nb", "en:nn"]
    target_tokens: {is: ">>isl<<", nb: ">>nob<<", nn: ">>nno<<"}
  - name: Helsinki-NLP/opus-mt-tc-big-en-hu
    licence: CC-BY-4.0
    pairs: ["en:hu"]
  - name: Helsinki-NLP/opus-mt-tc-big-en-lt
    licence: CC-BY-4.0
    pairs: ["en:lt"]
  - name: Helsinki-NLP/opus-mt-tc-big-en-lv
    licence: CC-BY-4.0
    pairs: ["en:lv"]
    target_tokens: {lv: ">>lav<<"}
  - name: Helsinki-NLP/opus-mt-tc-big-en-pt
    licence: CC-BY-4.0
    pairs: ["en:pt", "en:pt-BR"]
    target_tokens: {pt: ">>por<<", pt-BR: ">>pob<<"}
  - name: Helsinki-NLP/opus-mt-tc-big-en-ro
    licence: CC-BY-4.0
    pairs: ["en:ro"]
    target_tokens: {ro: ">>ron<<"}
  - name: Helsinki-NLP/opus-mt-tc-big-en-tr
    licence: CC-BY-4.0
    pairs: ["en:tr"]
  - name: Helsinki-NLP/opus-mt-tc-big-en-zle
    licence: CC-BY-4.0
    pairs: ["en:ru", "en:uk"]
    target_tokens: {ru: ">>rus<<", uk: ">>ukr<<"}
  - name: Helsinki-NLP/opus-mt-tc-big-et-en
    licence: CC-BY-4.0
    pairs: ["et:en"]
  - name: Helsinki-NLP/opus-mt-tc-big-gmq-en
    licence: CC-BY-4.0
    pairs: ["da:en", "is:en", "nb:en", "sv:en"]
  - name: Helsinki-NLP/opus-mt-tc-big-he-en
    licence: CC-BY-4.0
    pairs: ["he:en"]
  - name: Helsinki-NLP/opus-mt-tc-big-it-zle
    licence: CC-BY-4.0
    pairs: ["it:ru"]
    target_tokens: {ru: ">>rus<<"}
  - name: Helsinki-NLP/opus-mt-tc-big-itc-itc
    licence: CC-BY-4.0
    pairs: ["it:pt", "it:ro", "ro:es", "ro:it", "ro:pt"]
    target_tokens: {pt: ">>por<<", ro: ">>ron<<", es: ">>spa<<", it: ">>ita<<"}
  - name: Helsinki-NLP/opus-mt-tc-big-lt-en
    licence: CC-BY-4.0
    pairs: ["lt:en"]
  - name: Helsinki-NLP/opus-mt-tc-big-lv-en
    licence: CC-BY-4.0
    pairs: ["lv:en"]
  - name: Helsinki-NLP/opus-mt-tc-big-pt-zle
    licence: CC-BY-4.0
    pairs: ["pt:ru"]
    target_tokens: {ru: ">>rus<<"}
  - name: Helsinki-NLP/opus-mt-tc-big-sh-en
    licence: CC-BY-4.0
    pairs: ["bs:en", "hr:en", "sr-Latn:en"]
  - name: Helsinki-NLP/opus-mt-tc-big-tr-en
    licence: CC-BY-4.0
    pairs: ["tr:en"]
  - name: Helsinki-NLP/opus-mt-tc-big-zle-de
    licence: CC-BY-4.0
    pairs: ["ru:de"]
  - name: Helsinki-NLP/opus-mt-tc-big-zle-en
    licence: CC-BY-4.0
    pairs: ["ru:en", "uk:en"]
  - name: Helsinki-NLP/opus-mt-tc-big-zle-it
    licence: CC-BY-4.0
    pairs: ["ru:it"]
  - name: Helsinki-NLP/opus-mt-tc-big-zle-pt
    licence: CC-BY-4.0
    pairs: ["ru:pt"]
    target_tokens: {pt: ">>por<<"}
  - name: Helsinki-NLP/opus-mt-tc-big-zle-zlw
    licence: CC-BY-4.0
    pairs: ["ru:cs", "ru:pl"]
    target_tokens: {cs: ">>ces<<", pl: ">>pol<<"}
  - name: Helsinki-NLP/opus-mt-tc-big-zls-en
    licence: CC-BY-4.0
    pairs: ["mk:en", "sl:en"]
  - name: Helsinki-NLP/opus-mt-tc-big-zlw-zle
    licence: CC-BY-4.0
    pairs: ["cs:ru", "pl:ru"]
    target_tokens: {ru: ">>rus<<"}
  - name: Helsinki-NLP/opus-mt-tl-en
    licence: Apache-2.0
    pairs: ["fil:en"]
  - name: Helsinki-NLP/opus-mt-tn-en
    licence: Apache-2.0
    pairs: ["tn:en"]
  - name: Helsinki-NLP/opus-mt-ts-en
    licence: Apache-2.0
    pairs: ["ts:en"]
  - name: Helsinki-NLP/opus-mt-ur-en
    licence: Apache-2.0
    pairs: ["ur:en"]
  - name: Helsinki-NLP/opus-mt-war-en
    licence: Apache-2.0
    pairs: ["war:en"]
  - name: Helsinki-NLP/opus-mt-xh-en
    licence: Apache-2.0
    pairs: ["xh:en"]
  - name: Helsinki-NLP/opus-mt-zh-en
    licence: CC-BY-4.0
    pairs: ["zh-Hans:en"]
  - name: facebook/m2m100_1.2B
    licence: MIT
    pairs: ["en:ja", "en:ko", "en:th"]
    target_tokens: {ja: "__ja__", ko: "__ko__", th: "__th__"}
  # The runners-up.
  - name: Helsinki-NLP/opus-mt-af-en
    licence: Apache-2.0
    pairs: ["af:en"]
  - name: Helsinki-NLP/opus-mt-afa-en
    licence: Apache-2.0
    pairs: ["am:en", "he:en"]
  - name: Helsinki-NLP/opus-mt-ar-en
    licence: Apache-2.0
    pairs: ["ar:en"]
  - name: Helsinki-NLP/opus-mt-az-en
    licence: Apache-2.0
    pairs: ["az:en"]
  - name: Helsinki-NLP/opus-mt-bat-en
    licence: Apache-2.0
    pairs: ["lt:en"]
  - name: Helsinki-NLP/opus-mt-bg-en
    licence: Apache-2.0
    pairs: ["bg:en"]
  - name: Helsinki-NLP/opus-mt-bn-en
    licence: Apache-2.0
    pairs: ["bn:en"]
  - name: Helsinki-NLP/opus-mt-bnt-en
    licence: Apache-2.0
    pairs: ["zu:en"]
  - name: Helsinki-NLP/opus-mt-cel-en
    licence: Apache-2.0
    pairs: ["cy:en"]
  - name: Helsinki-NLP/opus-mt-cs-en
    licence: Apache-2.0
    pairs: ["cs:en"]
  - name: Helsinki-NLP/opus-mt-da-en
    licence: Apache-2.0
    pairs: ["da:en"]
  - name: Helsinki-NLP/opus-mt-en-af
    licence: Apache-2.0
    pairs: ["en:af"]
  - name: Helsinki-NLP/opus-mt-en-ar
    licence: Apache-2.0
    pairs: ["en:ar"]
    target_tokens: {ar: ">>ara<<"}
  - name: Helsinki-NLP/opus-mt-en-az
    licence: Apache-2.0
    pairs: ["en:az"]
  - name: Helsinki-NLP/opus-mt-en-bat
    licence: Apache-2.0
    pairs: ["en:lt", "en:lv"]
    target_tokens: {lt: ">>lit<<", lv: ">>lav<<"}
  - name: Helsinki-NLP/opus-mt-en-bg
    licence: Apache-2.0
    pairs: ["en:bg"]
    target_tokens: {bg: ">>bul<<"}
  - name: Helsinki-NLP/opus-mt-en-cel
    licence: Apache-2.0
    pairs: ["en:cy"]
    target_tokens: {cy: ">>cym<<"}
  - name: Helsinki-NLP/opus-mt-en-cs
    licence: Apache-2.0
    pairs: ["en:cs"]
  - name: Helsinki-NLP/opus-mt-en-et
    licence: Apache-2.0
    pairs: ["en:et"]
  - name: Helsinki-NLP/opus-mt-en-gem
    licence: Apache-2.0
    pairs: ["en:nb"]
    target_tokens: {nb: ">>nob<<"}
  - name: Helsinki-NLP/opus-mt-en-hi
    licence: Apache-2.0
    pairs: ["en:hi"]
  - name: Helsinki-NLP/opus-mt-en-hu
    licence: Apache-2.0
    pairs: ["en:hu"]
  - name: Helsinki-NLP/opus-mt-en-id
    licence: Apache-2.0
    pairs: ["en:id"]
  - name: Helsinki-NLP/opus-mt-en-is
    licence: Apache-2.0
    pairs: ["en:is"]
  - name: Helsinki-NLP/opus-mt-en-itc
    licence: Apache-2.0
    pairs: ["en:ca", "en:gl"]
    target_tokens: {ca: ">>cat<<", gl: ">>glg<<"}
  - name: Helsinki-NLP/opus-mt-en-mk
    licence: Apache-2.0
    pairs: ["en:mk"]
  - name: Helsinki-NLP/opus-mt-en-mr
    licence: Apache-2.0
    pairs: ["en:mr"]
  - name: Helsinki-NLP/opus-mt-en-ro
    licence: Apache-2.0
    pairs: ["en:ro"]
  - name: Helsinki-NLP/opus-mt-en-roa
    licence: Apache-2.0
    pairs: ["en:ast", "en:oc", "en:pt"]
    target_tokens: {ast: ">>ast<<", oc: ">>oci<<", pt: ">>por<<"}
  - name: Helsinki-NLP/opus-mt-en-ru
    licence: Apache-2.0
    pairs: ["en:ru"]
  - name: Helsinki-NLP/opus-mt-en-sk
    licence: Apache-2.0
    pairs: ["en:sk"]
  - name: Helsinki-NLP/opus-mt-en-sla
    licence: Apache-2.0
    pairs: ["en:pl"]
    target_tokens: {pl: ">>pol<<"}
  - name: Helsinki-NLP/opus-mt-en-trk
    licence: Apache-2.0
    pairs: ["en:tr"]
    target_tokens: {tr: ">>tur<<"}
  - name: Helsinki-NLP/opus-mt-en-uk
    licence: Apache-2.0
    pairs: ["en:uk"]
  - name: Helsinki-NLP/opus-mt-en-vi
    licence: Apache-2.0
    pairs: ["en:vi"]
    target_tokens: {vi: ">>vie<<"}
  - name: Helsinki-NLP/opus-mt-en-zls
    licence: Apache-2.0
    pairs: ["en:sl"]
    target_tokens: {sl: ">>slv<<"}
  - name: Helsinki-NLP/opus-mt-et-en
    licence: Apache-2.0
    pairs: ["et:en"]
  - name: Helsinki-NLP/opus-mt-ga-en
    licence: Apache-2.0
    pairs: ["ga:en"]
  - name: Helsinki-NLP/opus-mt-gmq-en
    licence: Apache-2.0
    pairs: ["nb:en"]
  - name: Helsinki-NLP/opus-mt-grk-en
    licence: Apache-2.0
    pairs: ["el:en"]
  - name: Helsinki-NLP/opus-mt-hi-en
    licence: Apache-2.0
    pairs: ["hi:en"]
  - name: Helsinki-NLP/opus-mt-id-en
    licence: Apache-2.0
    pairs: ["id:en"]
  - name: Helsinki-NLP/opus-mt-is-en
    licence: Apache-2.0
    pairs: ["is:en"]
  - name: Helsinki-NLP/opus-mt-lv-en
    licence: Apache-2.0
    pairs: ["lv:en"]
  - name: Helsinki-NLP/opus-mt-mk-en
    licence: Apache-2.0
    pairs: ["mk:en"]
  - name: Helsinki-NLP/opus-mt-mr-en
    licence: Apache-2.0
    pairs: ["mr:en"]
  - name: Helsinki-NLP/opus-mt-mt-en
    licence: Apache-2.0
    pairs: ["mt:en"]
  - name: Helsinki-NLP/opus-mt-mul-en
    licence: Apache-2.0
    pairs: ["eo:en", "gl:en", "lb:en", "ml:en", "sl:en", "sq:en", "te:en"]
  - name: Helsinki-NLP/opus-mt-roa-en
    licence: Apache-2.0
    pairs: ["ast:en", "ca:en", "ht:en", "oc:en", "pt:en", "pt-BR:en", "ro:en"]
  - name: Helsinki-NLP/opus-mt-ru-en
    licence: CC-BY-4.0
    pairs: ["ru:en"]
  - name: Helsinki-NLP/opus-mt-sk-en
    licence: Apache-2.0
    pairs: ["sk:en"]
  - name: Helsinki-NLP/opus-mt-sv-en
    licence: Apache-2.0
    pairs: ["sv:en"]
  - name: Helsinki-NLP/opus-mt-tc-base-en-sh
    licence: CC-BY-4.0
    pairs: ["en:sr-Cyrl"]
    target_tokens: {sr-Cyrl: ">>srp_Cyrl<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-afa-en
    licence: Apache-2.0
    pairs: ["ha:en"]
  - name: Helsinki-NLP/opus-mt-tc-bible-big-bnt-deu_eng_fra_por_spa
    licence: Apache-2.0
    pairs: ["nso:en", "ny:en", "rw:en", "sn:en", "st:en", "tn:en", "ts:en", "xh:en"]
    target_tokens: {en: ">>eng<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-deu_eng_fra_por_spa-afa
    licence: Apache-2.0
    pairs: ["en:ha", "en:he", "en:mt"]
    target_tokens: {ha: ">>hau<<", he: ">>heb<<", mt: ">>mlt<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-deu_eng_fra_por_spa-bnt
    licence: Apache-2.0
    pairs: ["en:nso", "en:ny", "en:sn", "en:st", "en:sw", "en:tn", "en:ts", "en:xh", "en:zu"]
    target_tokens: {nso: ">>nso<<", ny: ">>nya<<", sn: ">>sna<<", st: ">>sot<<", sw: ">>swa<<",
      tn: ">>tsn<<", ts: ">>tso<<", xh: ">>xho<<", zu: ">>zul<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-deu_eng_fra_por_spa-gmw
    licence: Apache-2.0
    pairs: ["en:de", "en:nl"]
    target_tokens: {de: ">>deu<<", nl: ">>nld<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-deu_eng_fra_por_spa-iir
    licence: Apache-2.0
    pairs: ["en:ur"]
    target_tokens: {ur: ">>urd<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-deu_eng_fra_por_spa-ine
    licence: Apache-2.0
    pairs: ["en:sq"]
    target_tokens: {sq: ">>sqi<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-deu_eng_fra_por_spa-itc
    licence: Apache-2.0
    pairs: ["en:ht"]
    target_tokens: {ht: ">>hat<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-deu_eng_fra_por_spa-mul
    licence: Apache-2.0
    pairs: ["en:eo", "en:eu"]
    target_tokens: {eo: ">>epo<<", eu: ">>eus<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-deu_eng_fra_por_spa-pqw
    licence: Apache-2.0
    pairs: ["en:ceb", "en:ilo"]
    target_tokens: {ceb: ">>ceb<<", ilo: ">>ilo<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-deu_eng_fra_por_spa-sla
    licence: Apache-2.0
    pairs: ["en:hr"]
    target_tokens: {hr: ">>hrv<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-gmw-deu_eng_fra_por_spa
    licence: Apache-2.0
    pairs: ["de:en", "nl:en"]
    target_tokens: {en: ">>eng<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-iir-en
    licence: Apache-2.0
    pairs: ["ur:en"]
  - name: Helsinki-NLP/opus-mt-tc-bible-big-inc-deu_eng_fra_por_spa
    licence: Apache-2.0
    pairs: ["pa:en"]
    target_tokens: {en: ">>eng<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-mul-deu_eng_nld
    licence: Apache-2.0
    pairs: ["hy:en"]
    target_tokens: {en: ">>eng<<"}
  - name: Helsinki-NLP/opus-mt-tc-bible-big-pqw-en
    licence: Apache-2.0
    pairs: ["ceb:en", "ilo:en", "war:en"]
  - name: Helsinki-NLP/opus-mt-tc-bible-big-zhx-en
    licence: Apache-2.0
    pairs: ["zh-Hans:en"]
  - name: Helsinki-NLP/opus-mt-tc-big-cat_oci_spa-en
    licence: CC-BY-4.0
    pairs: ["es:en"]
  - name: Helsinki-NLP/opus-mt-tc-big-en-el
    licence: CC-BY-4.0
    pairs: ["en:el"]
  - name: Helsinki-NLP/opus-mt-tc-big-en-es
    licence: CC-BY-4.0
    pairs: ["en:es"]
  - name: Helsinki-NLP/opus-mt-tc-big-en-fi
    licence: CC-BY-4.0
    pairs: ["en:fi"]
  - name: Helsinki-NLP/opus-mt-tc-big-en-fr
    licence: CC-BY-4.0
    pairs: ["en:fr"]
  - name: Helsinki-NLP/opus-mt-tc-big-en-gmq
    licence: CC-BY-4.0
    pairs: ["en:da", "en:sv"]
    target_tokens: {da: ">>dan<<", sv: ">>swe<<"}
  - name: Helsinki-NLP/opus-mt-tc-big-en-it
    licence: CC-BY-4.0
    pairs: ["en:it"]
  - name: Helsinki-NLP/opus-mt-tc-big-fi-en
    licence: CC-BY-4.0
    pairs: ["fi:en"]
  - name: Helsinki-NLP/opus-mt-tc-big-fr-en
    licence: CC-BY-4.0
    pairs: ["fr:en"]
  - name: Helsinki-NLP/opus-mt-tc-big-hu-en
    licence: CC-BY-4.0
    pairs: ["hu:en"]
  - name: Helsinki-NLP/opus-mt-tc-big-it-en
    licence: CC-BY-4.0
    pairs: ["it:en"]
  - name: Helsinki-NLP/opus-mt-tc-big-zlw-en
    licence: CC-BY-4.0
    pairs: ["pl:en"]
  - name: Helsinki-NLP/opus-mt-th-en
    licence: Apache-2.0
    pairs: ["th:en"]
  - name: Helsinki-NLP/opus-mt-tr-en
    licence: Apache-2.0
    pairs: ["tr:en"]
  - name: Helsinki-NLP/opus-mt-uk-en
    licence: Apache-2.0
    pairs: ["uk:en"]
  - name: Helsinki-NLP/opus-mt-vi-en
    licence: Apache-2.0
    pairs: ["vi:en"]
  - name: Helsinki-NLP/opus-mt-zh-en
    licence: CC-BY-4.0
    pairs: ["zh-Hant:en"]
  - name: Helsinki-NLP/opus-mt-zle-en
    licence: Apache-2.0
    pairs: ["be:en"]
  - name: Helsinki-NLP/opus-mt-zls-en
    licence: Apache-2.0
    pairs: ["hr:en"]
  - name: facebook/m2m100_418M
    licence: MIT
    pairs: ["en:ja", "en:ko", "en:th"]
    target_tokens: {ja: "__ja__", ko: "__ko__", th: "__th__"}
  # Direct models whose first choice has no published score. The route through English goes first.
  - name: Helsinki-NLP/opus-mt-cs-uk
    licence: Apache-2.0
    pairs: ["cs:uk"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-de-cs
    licence: Apache-2.0
    pairs: ["de:cs"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-de-es
    licence: Apache-2.0
    pairs: ["de:es"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-de-fr
    licence: Apache-2.0
    pairs: ["de:fr"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-de-it
    licence: Apache-2.0
    pairs: ["de:it"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-de-nl
    licence: Apache-2.0
    pairs: ["de:nl"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-de-pl
    licence: Apache-2.0
    pairs: ["de:pl"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-de-uk
    licence: Apache-2.0
    pairs: ["de:uk"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-es-cs
    licence: Apache-2.0
    pairs: ["es:cs"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-es-de
    licence: Apache-2.0
    pairs: ["es:de"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-es-fr
    licence: Apache-2.0
    pairs: ["es:fr"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-es-it
    licence: Apache-2.0
    pairs: ["es:it"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-es-nl
    licence: Apache-2.0
    pairs: ["es:nl"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-es-pl
    licence: Apache-2.0
    pairs: ["es:pl"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-es-ro
    licence: Apache-2.0
    pairs: ["es:ro"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-es-ru
    licence: Apache-2.0
    pairs: ["es:ru"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-es-uk
    licence: Apache-2.0
    pairs: ["es:uk"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-fr-de
    licence: Apache-2.0
    pairs: ["fr:de"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-fr-es
    licence: Apache-2.0
    pairs: ["fr:es"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-fr-pl
    licence: Apache-2.0
    pairs: ["fr:pl"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-fr-ro
    licence: Apache-2.0
    pairs: ["fr:ro"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-fr-ru
    licence: Apache-2.0
    pairs: ["fr:ru"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-fr-uk
    licence: Apache-2.0
    pairs: ["fr:uk"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-it-es
    licence: Apache-2.0
    pairs: ["it:es"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-it-fr
    licence: Apache-2.0
    pairs: ["it:fr"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-it-uk
    licence: Apache-2.0
    pairs: ["it:uk"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-nl-es
    licence: Apache-2.0
    pairs: ["nl:es"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-nl-fr
    licence: Apache-2.0
    pairs: ["nl:fr"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-pl-uk
    licence: Apache-2.0
    pairs: ["pl:uk"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-pt-uk
    licence: Apache-2.0
    pairs: ["pt:uk"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-ro-fr
    licence: Apache-2.0
    pairs: ["ro:fr"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-ru-es
    licence: Apache-2.0
    pairs: ["ru:es"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-ru-fr
    licence: Apache-2.0
    pairs: ["ru:fr"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-ru-uk
    licence: Apache-2.0
    pairs: ["ru:uk"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-uk-cs
    licence: Apache-2.0
    pairs: ["uk:cs"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-uk-de
    licence: Apache-2.0
    pairs: ["uk:de"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-uk-es
    licence: Apache-2.0
    pairs: ["uk:es"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-uk-fr
    licence: Apache-2.0
    pairs: ["uk:fr"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-uk-it
    licence: Apache-2.0
    pairs: ["uk:it"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-uk-pl
    licence: Apache-2.0
    pairs: ["uk:pl"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-uk-pt
    licence: Apache-2.0
    pairs: ["uk:pt"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-uk-ru
    licence: Apache-2.0
    pairs: ["uk:ru"]
    prefer_pivot: true
  # Their runners-up.
  - name: Helsinki-NLP/opus-mt-tc-bible-big-deu_eng_fra_por_spa-gmw
    licence: Apache-2.0
    pairs: ["de:nl", "es:de", "es:nl", "fr:de"]
    target_tokens: {nl: ">>nld<<", de: ">>deu<<"}
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-tc-bible-big-deu_eng_fra_por_spa-itc
    licence: Apache-2.0
    pairs: ["de:es", "de:fr", "de:it", "es:fr", "es:it", "es:ro", "fr:es", "fr:ro"]
    target_tokens: {es: ">>spa<<", fr: ">>fra<<", it: ">>ita<<", ro: ">>ron<<"}
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-tc-bible-big-deu_eng_fra_por_spa-sla
    licence: Apache-2.0
    pairs: ["de:cs", "de:pl", "es:cs", "es:pl", "es:uk", "fr:pl", "fr:uk", "pt:uk"]
    target_tokens: {cs: ">>ces<<", pl: ">>pol<<", uk: ">>ukr<<"}
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-tc-bible-big-gmw-deu_eng_fra_por_spa
    licence: Apache-2.0
    pairs: ["nl:es", "nl:fr"]
    target_tokens: {es: ">>spa<<", fr: ">>fra<<"}
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-tc-big-de-zle
    licence: CC-BY-4.0
    pairs: ["de:uk"]
    target_tokens: {uk: ">>ukr<<"}
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-tc-big-es-zle
    licence: CC-BY-4.0
    pairs: ["es:ru"]
    target_tokens: {ru: ">>rus<<"}
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-tc-big-fr-zle
    licence: CC-BY-4.0
    pairs: ["fr:ru"]
    target_tokens: {ru: ">>rus<<"}
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-tc-big-it-zle
    licence: CC-BY-4.0
    pairs: ["it:uk"]
    target_tokens: {uk: ">>ukr<<"}
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-tc-big-itc-itc
    licence: CC-BY-4.0
    pairs: ["it:es", "it:fr", "ro:fr"]
    target_tokens: {es: ">>spa<<", fr: ">>fra<<"}
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-tc-big-zle-de
    licence: CC-BY-4.0
    pairs: ["uk:de"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-tc-big-zle-es
    licence: CC-BY-4.0
    pairs: ["ru:es", "uk:es"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-tc-big-zle-fr
    licence: CC-BY-4.0
    pairs: ["ru:fr", "uk:fr"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-tc-big-zle-it
    licence: CC-BY-4.0
    pairs: ["uk:it"]
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-tc-big-zle-pt
    licence: CC-BY-4.0
    pairs: ["uk:pt"]
    target_tokens: {pt: ">>por<<"}
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-tc-big-zle-zle
    licence: CC-BY-4.0
    pairs: ["ru:uk", "uk:ru"]
    target_tokens: {uk: ">>ukr<<", ru: ">>rus<<"}
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-tc-big-zle-zlw
    licence: CC-BY-4.0
    pairs: ["uk:cs", "uk:pl"]
    target_tokens: {cs: ">>ces<<", pl: ">>pol<<"}
    prefer_pivot: true
  - name: Helsinki-NLP/opus-mt-tc-big-zlw-zle
    licence: CC-BY-4.0
    pairs: ["cs:uk", "pl:uk"]
    target_tokens: {uk: ">>ukr<<"}
    prefer_pivot: true
  # The last resort.
  - name: google-t5/t5-small
    licence: Apache-2.0
    pairs: ["en:de", "en:fr", "en:ro"]
