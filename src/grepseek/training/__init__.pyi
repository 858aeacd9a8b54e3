from .adapt import RECIPE as RECIPE, train_adapt as train_adapt
from .adapters.verifiers import SearchEnv as SearchEnv, SearchHarness as SearchHarness
from .adapters.verifiers import SearchTaskset as SearchTaskset
from .check import check_training as check_training
from .data.coldstart.folder import TRACES as TRACES
from .data.coldstart.make import HEAD as HEAD, PARALLEL_ALONE as PARALLEL_ALONE
from .data.coldstart.make import RECOVERY_SHARE as RECOVERY_SHARE, cold_start as cold_start
from .data.questions.make import ATTEMPTS as ATTEMPTS, COUNT as COUNT, FILES as FILES
from .data.questions.make import TEST_SHARE as TEST_SHARE, make_questions as make_questions
from .data.teacher import PARALLEL_PER_SERVER as PARALLEL_PER_SERVER
from .environment import Environment as Environment
from .plan import is_first_process as is_first_process
from .recipe import BUILT_IN_RECIPES as BUILT_IN_RECIPES
from .rewards import reward as reward
from .stages import Choices as Choices, preview_grpo as preview_grpo, preview_sft as preview_sft
from .stages import train_grpo as train_grpo, train_sft as train_sft
