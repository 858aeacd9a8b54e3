from .attempts import Attempts as Attempts
from .benchmarks import BENCHMARKS as BENCHMARKS, PAPER_MICRO_EM as PAPER_MICRO_EM
from .benchmarks import PAPER_MICRO_F1 as PAPER_MICRO_F1
from .contamination import check_outside_corpus as check_outside_corpus, check_run_folder as check_run_folder
from .contamination import keep_questions_out as keep_questions_out
from .fingerprint import corpus_fingerprint as corpus_fingerprint, sha256 as sha256
from .folder import Journal as Journal, JsonRow as JsonRow, MANIFEST as MANIFEST
from .folder import OtherSettings as OtherSettings, claim_run_folder as claim_run_folder
from .folder import read_manifest as read_manifest, read_rows as read_rows, stored_settings as stored_settings
from .folder import write_json as write_json
from .named_questions import QuestionSet as QuestionSet, Questions as Questions
from .named_questions import benchmark_sets as benchmark_sets, question_sets as question_sets
from .questions import Question as Question, WHERE_GOLD_GOES as WHERE_GOLD_GOES
from .questions import select_questions as select_questions
