# Diagnoses. docs/charts.md gives the format and the sources that `source` abbreviates.
# Every ICD code was checked against its title, and stands for all the codes below it; "-" takes one out again,
# whatever the record is named, and "=" marks one that stands only for itself. Terms are written without accents.

dementia:
  domain: condition
  source: eCQM Dementia and Mental Degenerations; OHDSI PhenotypeLibrary
  suspected: memory_complaint
  terms:
    - (?<!pseudo.)dementias?
    - alzheimer\w*
    - major (neuro.?)?cognitive disorder
    - lewy.bod(y|ies) disease
    - frontotemporal (lobar )?degeneration
    - (pick|binswanger).?s? disease
    - primary progressive aphasia
    - dement(ed|e|iaa)?
    - sdat
    # French, Spanish, Portuguese, Italian and Polish.
    - (?<!pseudo.)(demences?|demencias?|demenz[ae]|demencj[aeoi]|otepieni(e|a|em|u))
    - (syndrome dementiel|sindrome demencial|zespol otepienny)
    - (troubles?|trastorno|disturbo|transtorno) neuro.?cogniti\w+ (majeurs?|mayor|maggiore|maior)
    # German, Dutch and the Nordic languages, which join words.
    - (?!pseudo)[a-z]{0,20}(demenz|dementie|demens)(erkrankung|syndroo?m|sjukdom|sygdom|sykdom)?
    - demen[tz]iell\w* (syndrom|erkrankung|entwicklung)
    - muistisairau\w+|heilabilun
  codes:
    icd10:
      F00 F01 F02 F03 F05.1 F10.27 F10.97 F13.27 F13.97 F18.17 F18.27 F18.97 F19.17 F19.27 F19.97 G30 G31.0
      G31.83
    icd9: 290.0 290.1 290.2 290.3 290.4 291.2 292.82 294.1 294.2 331.0 331.1 331.82
    icd11: 6D8
    icpc: P70
    # Version 2, and then the codes that only CTV3 has.
    read:
      E00.. E012. E041. Eu00. Eu01. Eu02. Eu041 F110. F111. F116. Fyu30
      X002m X002w X002x X002y X002z X0030 X0031 X0032 X0033 X0034 X0035 X0036 X0037 X003A X003G X003I X003P X003R
      X003T X003V X003W X003X X003Y X00R2 X00Rk XE17j XE1Xr XE1Xs XE1Xu XE1Z6 XE1aG Xa0lH Xa0sE Xa1GB Xa25J Xa3ez
      XaE74 XaIKB XaIKC XaKyY Xaghb
    omop: 374888 378419 4043241 4043378 4182210 43530666
    snomed:
      1339031006 10171000132106 428051000124108 428351000124105 429161000124103 430771000124100

# Mild cognitive impairment, or a complaint about memory. Transient amnesia is neither.
# It also holds whatever else leaves dementia in doubt.
memory_complaint:
  domain: condition
  source: OHDSI PhenotypeLibrary; eCQM value sets
  suspected: memory_complaint
  terms:
    - '(neuro)?cognitive (impairment|decline|deficit|complaint|dysfunction|change)s?'
    - (?<!major )(neuro)?cognitive disorders?
    - cognitive (problem|concern|difficult|deteriorat|issue|symptom|loss|disturbance)\w*
    - cognitively impaired
    - (symptoms?|signs?) involving cogniti\w+
    - (problems?|difficult(y|ies)|trouble|concern(s|ed)?|worr(y|ies|ied)|decline|complain\w+|issues?|changes?) (with|about|in|of|re|regarding|over|for) ([\w']+ )?(short.term )?(memory|cognition)
    - (worsening|declining|failing|deteriorating|bad|reduced|poor) (short.term )?(memory|cognition)
    - memory (is |getting |has got )*(worse|poor|declin|deteriorat|issue|trouble|impaired|failing)\w*
    - pseudo.?demen\w+
    - impaired (cognition|memory)
    - memory (loss|impairment|problem|complaint|deficit|lapse|disorder|difficult|disturbance|change|concern)\w*
    - '(poor|loss of) (short.term )?memory'
    - forgetful\w*
    - (?<!transient global )(?<!transient )(?<!dissociative )(?<!psychogenic )amnesia
    - amnestic (disorder|syndrome)
    - mci
    - senile degeneration of (the )?brain
    - dlb|lbd|(bv)?ftd|stml|stm (loss|impairment|problems?|deficits?)
    - mixed (ad|vad)|ad ?[/+&] ?vad|vad ?[/+&] ?ad|(probable|possible|(early|late|young).onset) ad
    - (?<!dementia with )lewy(?!.bod(y|ies) (disease|dementia))
    - posterior cortical atrophy
    - sundown\w+|word.finding (difficult|problem)\w+
    - (abnormal|positive|failed|low) (\w+ )?((neuro)?cognitive|cognition|memory) (screen|test|assessment|exam)\w*
    - (cognitive|cognition|memory) (screen|test|assessment|exam)\w*\W+(was |is |result\W+)?(abnormal|positive|failed)
    - (abnormal|positive|failed|low) (moca|mmse|mini.?cog|slums)
    # Legal steps that are taken only for someone who cannot decide for themselves.
    - (lacks?|lacking|lacked|lack of|loss of|impaired|without|does not have) (the )?(mental|decision.making|decisional) capacity
    - (lacks?|lacking|lacked|does not have) capacity|mental(ly)? (incapacit|incompeten)\w+
    - deprivation of liberty|dols
    - (adult|court.appointed|welfare|plenary) guardian(ship)?|under (legal )?(guardian|conservator)ship|guardianship order
    - guardianship\W+(\w+ ){0,3}incapacity|adults? with incapacity|(legally|adjudicated) incapacitated
    # Diseases that nearly always bring dementia, and wandering.
    - (?<!dementia in )(huntington.?s?.(disease|chorea)|creutzfeldt.ja[ck]ob)
    - (chorea|morbus|maladie de|enfermedad de) huntington|[sv]?cjd
    - progressive supranuclear (palsy|ophthalmoplegia)|cortico.?basal (degeneration|syndrome)
    - ^wandering( behaviou?r| in diseases classified elsewhere)?( \(\w+\))?$
    - korsako(ff|v|w)\w*
    # French.
    - (troubles?|pertes?|plaintes?|problemes?) (de (la )?memoire|mnesiques?)
    - (troubles?|declin|deficits?|plaintes?|deterioration) (neuro)?cogniti(fs?|ves?)(?! majeur)
    # German and Dutch.
    - '[a-z]{0,10}(geda?e?chtnis|merkfahigkeits|geheugen)(sto|verlust|verlies|problem|schwache|klacht)\w*'
    - (kognitiv|cognitiev)\w* (sto|beeintr|defizit|einschr|abbau|achteruit|klacht|beperk)\w*
    - vergesslich\w*|vergeetachtig\w*
    # Spanish, Portuguese and Italian.
    - (perdid|perd|perdit|problem|quej|queix|trastorn|disturb|alterac|deficit|fall)\w* (de|di|da|della|de la) memoria
    - (deterior|declin|decadiment|deficit|defice|compromet|compromiss)\w* cognitiv[oa]
    - (trastorno|disturbo|transtorno) (neuro)?cognitivo(?! ma)
    - olvidos|esquecimentos?
    # Nordic.
    - (minnes?|hukommelses?|muisti)(problem|forstyrr|sto|svikt|svigt|forlust|tap|tab|besvaer|vansk|svarig|hairio|ongelm)\w*
    - kognitiv\w* (svikt|svigt|nedsatt|svaekk|forstyrr)\w*
    - glomsk\w*|glemsom\w*
    # Polish.
    - (zaburze|utrat|problem|pogorszeni)\w* (z )?(pamieci\w?|(funkcji )?poznawcz\w+)
    # A longer word that starts with dementia, such as Demenzabklarung, is a doubt.
    - (demenz|dementie|demens)(?!screening|risi|risk|pr[ae]+ven|erkrankung|syndro|sjukdom|sygdom|sykdom|iell)[a-z]{4,}
  not_terms:
    - ^(transient( global)?|dissociative|psychogenic) (amnesia|memory loss)( \(\w+\))?$
  codes:
    icd10:
      F04 F06.7 F10.26 F10.6 F10.96 G31.1 G31.84 R41.1 R41.2 R41.3 =R41.8 R41.81 R41.841 R41.844 R41.89 R41.9
      I69.01 I69.11 I69.21 I69.31 I69.81 I69.91 A81.0 G10 G23.1 G31.85 U51 Z91.83
    icd11: 6D71 6D72
    icpc: P20
    read: E011. E040. Eu106 XE1aI
    icd9: 291.1 294.0 331.2 331.83 780.93 438.0 799.52 799.55 799.59 046.1 331.6 333.4 V40.31
    omop: 439147 439795 4206332 4297400 4304008 40480615
    snomed:
      3298001 48167000 55533009 102891000 110352000 192072002 231448004 386805003 386806002 386807006
      442212003 443265004 105451000119102 140621000119106 15928141000119107

# Not prediabetes, gestational diabetes or diabetes insipidus.
diabetes:
  domain: condition
  source: eCQM Diabetes; Synthea
  terms:
    - diabet(es|ic)
    - t[12]dm
    - n?iddm
    - dm ?(type )?(2|ii)
    - diabete|zuckerkrankheit|suikerziekte|cukrzyc[aey]
  not_terms:
    - '(pre|non).?diabet\w+'
    - borderline
    - gestation\w+|gesta[cz]ional\w*|gravidico|ciazow\w+
    - insipid\w+
    - neonatal
    - diabetic (mother|diet)
    - &diabetes_resolved '^(type (1|2|ii?) )?diabetes( mellitus)?\W+resolved\W*(finding\W*)?$'
  codes:
    icd10: E08 E09 E10 E11 E12 E13 E14 O24.0 O24.1 O24.3 -O24.4 -P70
    icd9: 249 250 357.2 362.0 366.41
    omop: 192279 201826 4144583 4226121 37016354 43530656 43530685 45757499 45763582 45769905 45770830
    snomed:
      2751001 4855003 5969009 11530004 19378003 25093002 25412000 26298008 33559001 35777006 38046004 38205001
      39058009 39127005 39181008 42954008 43959009 48951005 49455004 50620007 51002006 54181000 57886004
      59079001 59276001 62260007 63510008 70694009 73211009 74627003 75524006 75682002 76751001 79554005
      81830002 82980005 91352004 111552007 111556005 123763000 126534007 126535008 127011001 127012008
      127013003 127014009 170766006 190406000 190407009 190410002 190411003 190412005 193141005 193183000
      193184006 193185007 193349004 193350004 193489006 197605007 199223000 199225007 199226008 199227004
      199228009 199231005 200687002 201250006 201251005 201723002 201724008 230572002 230574001 230575000
      230576004 230577008 230579006 232020009 232021008 232022001 232023006 236499007 236500003 237600004
      237604008 237613005 237618001 237619009 237620003 237621004 237633009 237635002 238981002 238982009
      238983004 238984005 309426007 310387003 310505005 311782002 312903003 312904009 312905005 312906006
      312907002 312908007 312909004 312910009 312912001 314010006 314011005 314014002 314015001 314537004
      314772004 314894004 359611005 361216007 371087003 390834004 398140007 399862001 399863006 399864000
      399865004 399866003 399868002 399869005 399870006 399871005 399872003 399873008 399874002 399875001
      399876000 399877009 402864004 405749004 419100001 420422005 420662003 420683009 420996007 421256007
      421725003 421895002 421966007 422088007 422126006 422183001 422275004 424736006 425455002 426705001
      426875007 427089005 427943001 441656006 445170001 445260006 446641003 609561005 609562003 609563008
      609568004 609569007 609570008 609571007 609572000 609573005 609574004 609575003 609576002 609577006
      609578001 703136005 707221002 709147009 713457002 713704004 716362006 722206009 722454003 723074006
      724136006 724876003 733072002 735200002 735537007 735538002 735539005 762489000 768792007 768793002
      768794008 768797001 768798006 768799003 769181007 769182000 769183005 769184004 769185003 769186002
      769187006 769188001 769190000 769191001 769217008 769218003 769219006 769220000 769221001 769222008
      769244003 769245002 770094004 770095003 770096002 770097006 770098001 770323005 770324004 770361008
      770362001 770581008 770582001 770599000 770600002 770765001 770766000 788878000 789562001 789568002
      789585000 792926007 816177009 816178004 816961009 816962002 822995009 860721006 860798008 860883001
      860977000 860978005 860979002 860980004 870420005 870421009 870529009 871778008 871781003 890171006
      1172389004 1217044000 1217674007 1251386008 1259048007 1306699009 1306700005 1332436006 1332441003
      1332442005 1332464001 1332465000 1332466004 1332467008 1332468003 1332469006 1332470007 1332471006
      1332472004 60981000119103 103981000119101 105401000119101 106281000119103 128201000119100
      138901000119108 138941000119105 140411000119101 140421000119108 368101000119109 721111000124107
      721121000124104 721201000124104 10754881000119104 530558861000132104

# Unipolar depression, in remission too.
depression:
  domain: condition
  source: eCQM Major Depression Including Remission and Depression Diagnosis; Synthea
  terms:
    - depression
    - depressive (disorder|episode|illness)
    - dysthymi\w+
    - mdd
  not_terms:
    - bipolar
    - manic
    - schizo\w+
    - st
    - segment
    - respiratory
    - marrow
    - fracture
    - skull
    - cns
    - nervous system
    - myocardial
    - cerebral depression
    - &depression_resolved '^depression\W+resolved\W*(finding\W*)?$'
  codes:
    icd10: F32 -F32.81 F33 F34.1 F41.2 F53.0
    icd9: 296.2 296.3 298.0 300.4 311
    omop: 4152280 4282096
    snomed:
      2506003 2618002 3109008 15193003 19694002 33078009 33736005 36170009 38451003 38694004 39809009 48589009
      58703003 60099002 66344007 67711008 71336009 75837004 77486005 83176005 85080004 319768000 320751009
      430852001 450714000 719592004 720451004 720452006 720455008 726772006 281000119103 133121000119109
      10811121000119102 10811161000119107

# Ischaemic or haemorrhagic, with their late effects. Not injuries, nor narrowed arteries alone.
stroke_or_tia:
  domain: condition
  source:
    eCQM Ischemic Stroke, Hemorrhagic Stroke and Cerebrovascular Disease, Stroke or TIA; NHS TIA_COD
  terms:
    - stroke
    - cva
    - tia
    - cerebrovascular accident
    - transient (cerebral )?ischa?emi\w+
    - '(cerebral|cerebellar|lacunar|brain ?stem|thalamic|pontine) infarct\w*'
    - '(intra)?cerebral ha?emorrhage'
    - '(late effects?|sequelae?) of cerebrovascular disease'
    - avc|accident (vasculaire cerebral|ischemique transitoire)|acidente vascular (cerebral|encefalico)
    - ictus(?! amnesi| cordis| laring| laryng)|accidente cerebrovascular|infarto cerebrale?|infarctus cerebral
    - schlaganfall|(hirn|media)infarkt|beroerte|herseninfarct|slaganfall|hjerneslag|hj[ae]rne?infarkt|udaru? mozgu
  not_terms:
    - '(heat|sun) ?stroke'
    - stroke.(volume|like)
    - '(?<!non-)traumatic'
  codes:
    icd10: G45 -G45.4 G46 I60 I61 I63 I64 I69 -I69.2 Z86.73
    icd9: 430 431 433.01 433.11 433.21 433.31 433.81 433.91 434.01 434.11 434.91 435 436 438 V12.54
    omop: 381316
    snomed:
      15258001 34781003 64009001 161511000 195199008 195200006 195201005 195205001 195206000 230716006
      230717002 266257000 426814001 444172003 1208871009 751371000000107 16218291000119100
      23276006 28318001 42429001 73020009 195155004 195160000 195239002 195243003 270907008 275526006
      276277008 276278003 276280009 276281008 276282001 276283006 276284000 276285004 276286003 390936003
      425642008 425882004 425957003 426033005 426788002 427065003 427296003 427432001 428668000 430947007
      430959006 433183000 441526008 441529001 441630004 441735003 441759008 441887006 441894009 441960006
      441991000 442024001 442097001 442181008 442212003 442617003 442668000 442676003 442733008 449020009
      705128004 705130002 361000119103 9901000119100 18761000119108 23671000119107 26021000119107
      29941000119105 33301000119105 33331000119103 34191000119104 40161000119102 46421000119102 48601000119107
      87551000119101 91601000119109 92341000119107 102831000119104 103761000119107 108691000119102
      133981000119106 133991000119109 134771000119108 137991000119103 140281000119108 140911000119109
      145741000119101 148871000119109 149821000119103 433891000124100 433911000124103 433931000124109
      433941000124104 433951000124102 433961000124100 433971000124107 434141000124103 434151000124101
      434961000124102 434991000124105

# With flutter, as in both sources.
atrial_fibrillation:
  domain: condition
  source: NHS AFIB_COD; eCQM Atrial Fibrillation or Flutter
  terms:
    - atrial (fib\w*|flutter)
    - a-?fib
  codes:
    icd10: I48
    icd9: 427.3
    omop: 313217
    snomed:
      5370000 49436004 195080001 233910005 233911009 282825002 300996004 312442005 314208002 425615007
      426749004 426814001 427665004 428076002 440028005 440059007 706923002 715395008 720448006 762247006
      1010405004 120041000119109 15964901000119107 280797561000119107 313377641000119105 467643831000119105
      489609371000119104

# Harmful use, dependence, or disease that alcohol caused. Not one intoxication.
alcohol_problem:
  domain: condition
  source: eCQM Alcohol and Drug Dependence and Alcohol Withdrawal; Synthea
  terms:
    - alcoholi(sm|c)
    - '(alcohol|etoh).(abuse|dependence|misuse|withdrawal|use disorder|problem|induced)'
    - '(harmful|hazardous|unhealthy|excessive) (use of )?alcohol'
    - '(problem|heavy) drink(er|ing)'
  not_terms:
    - non.?alcoholic
    - f(o)?etal
    - beverages?
  codes:
    icd10: F10 -F10.0 -F10.90 -F10.92 E24.4 G31.2 G62.1 G72.1 I42.6 K29.2 K70 K85.2 K86.0
    icd9: 291 303 305.0 357.5 425.5 535.3 571.0 571.1 571.2 571.3 V11.3
    omop: 4218106
    snomed:
      281004 7052005 7200002 8635005 15167005 18653004 19303008 29212009 34938008 41083005 42344001 53936005
      61144001 66590003 70701004 73097000 79578000 85561006 86325007 87810006 191471000 191475009 191476005
      191477001 191478006 191480000 191802004 191804003 191805002 191811004 191812006 191882002 191883007
      268645007 284591009 308742005 713583005 713862009 714829008 723926008 723927004 723928009 723929001
      723930006 97571000119109 135301000119103 135311000119100 135321000119107 154211000119108 288021000119107
      288031000119105 288041000119101 10741871000119101 10755041000119100 10939881000119105

# Systemic and lasting: not of the lungs, eyes, liver or pregnancy.
hypertension:
  domain: condition
  source: eCQM Essential Hypertension, Diagnosis of Hypertension and Hypertensive Chronic Kidney Disease
  terms:
    - hypertensi(on|ve)
    - htn
    - high blood pressure
  not_terms:
    - '(intra)?ocular'
    - pulmonary
    - portal
    - venous
    - intracranial
    - gestational
    - pregnancy
    - maternal
    - transient
    - white.coat
    - pre.hypertension
    - borderline
  codes:
    icd10: I10 I11 I12 I13 I15 I16 I1A I67.4 H35.03
    icd9: 401 402 403 404 405 437.2 362.11
    omop: 320128
    snomed:
      193003 23130000 32916005 38481006 45281005 49220004 62240004 65443008 66052004 66610008 78544004
      81363003 86234004 90493000 194774006 276789009 302910002 473392002 285831000119108 285841000119104
      286371000119107 431431000124100 461301000124109

# Not raised triglycerides alone.
high_cholesterol:
  domain: condition
  source: eCQM Hypercholesterolemia and Familial Hypercholesterolemia; Synthea
  terms:
    - '(hyper|dys)(cholesterol|lipid|lipoprotein)a?emia'
    - '(high|raised|elevated) (serum |ldl )?cholesterol'
  codes:
    icd10: E78.0 E78.2 E78.4 -E78.41 E78.5
    icd9: 272.0 272.2 272.4
    omop: 432867
    snomed:
      13644009 55822004 238076009 238077000 238078005 238079002 238082007 267432004 398036000 398796005
      403829002 403830007 403831006 414416008 701000119103 761000119102 1571000119104 137931000119102
      137941000119106 368551000119104

hearing_loss:
  domain: condition
  source: Synthea; HL7 implementation guides
  terms:
    - hearing (loss|impair\w+|difficult\w+)
    - (impaired|hard of|loss of) hearing
    - deaf(ness)?
    - presbya?cusis
  codes:
    icd10: H90 H91
    icd9: 388.01 388.2 389
    snomed: 15188001 60700002

# A fall that happened, and not the risk or fear of one.
falls:
  domain: condition
  source: ICD titles; model-labelled
  terms:
    - '^((accidental|mechanical|recurrent|repeated|frequent|multiple|unexplained|unwitnessed|unspecified|elderly) )*falls?( \(\w+\))?$'
    - '^((accidental|mechanical) )?fall (from|on|down|at home|in home)'
    - '^(personal )?history of fall(s|ing)?'
  codes:
    icd10: W00 W01 W03 W04 W05 W06 W07 W08 W10 W11 W17 W18 -W18.4 W19 R29.6 Z91.81
    icd9: E880 E881 E884 E885 E888 V15.88
    omop: 436583
    snomed: 1912002 161898004 217082002 279992002

# UK practices end a diagnosis by adding one of these. Neither is the disease.
depression_resolved:
  domain: condition
  source: NHS DEPRES_COD
  terms: [*depression_resolved]
  codes: {snomed: 196381000000100}

diabetes_resolved:
  domain: condition
  source: NHS DMRES_COD
  terms: [*diabetes_resolved]
  codes: {snomed: 315051004}

delirium:
  domain: condition
  source: ICD titles; model-labelled
  terms:
    - delirium|delirious|delir|delier|verwirrtheit\w*|verwardheid|syndrome confusionnel|(akutt? )?forvirring|konfusion
    - (acute|metabolic|toxic|septic) encephalopathy
    - confusion(al state)?|disorient(ation|ed|ated)|altered mental status|clouded consciousness
    - acute (onset )?(change in mental status|mental status change)
    - (orient(at)?ed|a ?[&+] ?o) ?x ?[0-2]|b?cam(.icu)? positive
  codes:
    icd10:
      F05 F10.121 F10.131 F10.221 F10.231 F10.4 F10.921 F10.931 F11.121 F11.221 F11.921 F13.121 F13.221 F13.231
      F13.921 F13.931 F19.121 F19.221 F19.231 F19.921 F19.931 R41.0 R41.82 G92 G93.41
    icd9: 290.11 290.3 290.41 291.0 292.81 293.0 293.1 780.97 348.31 349.82
    omop: 373995
    snomed: 2776000 8635005 130987000
