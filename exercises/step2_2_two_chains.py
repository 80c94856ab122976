"""Fix: one chain feeds rubbish to the next.

After step 2; about 5 minutes.

`headline` has the model sum up a report, and then turn that summary into a headline. It runs
without an error, but the headlines are odd: one was "Additional Kwargs Strike Again".

Goal: the second prompt holds the summary's words, and nothing else of the first reply.

    python learn.py check two_chains
    python learn.py hint two_chains
"""

from langchain_core.language_models import BaseChatModel
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate

SUM_UP = ChatPromptTemplate.from_messages([("human", "Sum up in one sentence: {report}")])
HEADLINE = ChatPromptTemplate.from_messages([("human", "Write a headline for: {summary}")])


def headline(model: BaseChatModel, report: str) -> str:
    first_chain = SUM_UP | model
    second_chain = HEADLINE | model | StrOutputParser()
    summary = first_chain.invoke({"report": report})
    return second_chain.invoke({"summary": summary})
